import assert from "node:assert/strict";
import type { Playground } from "./playground.ts";
import { Skipped, type Step } from "./step.ts";

const ROWS = 20_000;
const CSV = `id,note\n${Array.from({ length: ROWS }, (_, id) => `${id},"Zoë said ""${id}"", twice"\n`).join("")}`;
/** AWS does not document whether an event has these characters encoded. */
const AWKWARD = "a b+c=d";

export function runningSteps(playground: Playground): Step[] {
  return [
    ["a run", () => exportAndVerify(playground)],
    ["a marker", () => startByMarker(playground)],
    ["a schedule", () => startBySchedule(playground)],
  ];
}

async function exportAndVerify(playground: Playground): Promise<string> {
  await playground.put("rows.csv", CSV);
  const destination = { ...playground.at("rows/"), format: "parquet", successMarker: "_SUCCESS" };
  const request = playground.request({ source: playground.at("rows.csv"), destination, splitSize: "256KB" });
  const { rowsWritten, splits } = await playground.succeeded(await playground.operations.start(request));
  assert(rowsWritten === ROWS && splits.total > 1, `it wrote ${rowsWritten} of ${ROWS} rows in ${splits.total} splits`);
  assert((await playground.get("rows/_SUCCESS")) !== undefined, "it left no success marker");
  await playground.succeeded(await playground.operations.verify(request));
  return `${ROWS} rows went to Parquet in ${splits.total} splits, and were verified`;
}

async function startByMarker(playground: Playground): Promise<string> {
  const job = {
    variables: { markerFolder: "none" },
    source: { ...playground.at("in/${markerFolder}/"), startMarker: { name: "ok", trigger: true } },
    destination: playground.at("out/${markerFolder}/"),
  };
  await playground.put(`in/${AWKWARD}/data`, "marked");
  const { runId } = await playground
    .triggered("marker", job, () => playground.put(`in/${AWKWARD}/ok`, ""))
    .catch((error: Error) => Promise.reject(/markerLinks/.test(error.message) ? new Skipped(error.message) : error));
  assert((await playground.get(`out/${AWKWARD}/data`)) === "marked", `run ${runId} did not copy the marker's folder`);
  return `it started run ${runId}, for the folder "${AWKWARD}"`;
}

async function startBySchedule(playground: Playground): Promise<string> {
  await playground.put("timed/data", "timed");
  const job = {
    schedule: { cron: "* * * * *" },
    source: playground.at("timed/"),
    destination: playground.at("fired/"),
  };
  const { runId } = await playground.triggered("schedule", job);
  assert((await playground.get("fired/data")) === "timed", `run ${runId} copied nothing`);
  return `it started run ${runId}`;
}
