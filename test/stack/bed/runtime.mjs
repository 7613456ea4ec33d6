// Stands in for Lambda's Node runtime: loads one bundle, and calls it for each event that the parent sends.
import { pathToFileURL } from "node:url";
import "./record-calls.mjs";

process.on("disconnect", () => process.exit());
const loading = import(pathToFileURL(process.argv[2]).href);

process.on("message", async ({ event, context, deadline }) => {
  try {
    const { handler } = await loading;
    const payload = await handler(event, { ...context, getRemainingTimeInMillis: () => deadline - Date.now() });
    process.send({ failed: false, payload: payload ?? null });
  } catch (error) {
    process.send({ failed: true, payload: { errorType: error.name, errorMessage: error.message } });
  }
});
