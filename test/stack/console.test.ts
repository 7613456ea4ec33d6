import { PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import type { FieldsPreview, SplitsPage } from "../../lib/contracts/inspection.ts";
import { callsOf, startConsole } from "../console/browser.ts";
import { createBucket, createDatabase, tempFolder } from "../testbed/index.ts";
import { STACK_NAME, startStack, type StackBed } from "./bed/index.ts";

let stack: StackBed;
beforeAll(async () => void (stack = await startStack({ maxWorkers: 2 })));
afterAll(() => stack?.stop());

it("answers the console's calls, from browsing a link to a run's splits", { timeout: 300_000 }, async () => {
  const [bucket, database] = [await createBucket(), await createDatabase("postgres")];
  await bucket.client.send(
    new PutObjectCommand({ Bucket: bucket.name, Key: "in/a.csv", Body: "id,pin\n1,hush\nx,hush\n" }),
  );
  await database.query("CREATE TABLE pins (id int, pin text)");
  const [landing, shop] = [await stack.link(bucket), await stack.link(database)];
  const running = await startConsole(tempFolder(), stack.environment, "--stack", STACK_NAME);
  onTestFinished(() => void running.process.kill("SIGKILL"));
  const call = await callsOf(running);

  await call("saveLink", { name: "shop", document: shop, baseFolder: "/" });
  expect(await call("linkTables", { name: "shop" })).toEqual({ items: ["pins"] });
  expect(await call("linkFolder", { document: landing, baseFolder: "/", folder: "" })).toEqual({
    items: [{ name: "in/" }],
  });
  await expect(call("linkFolder", { document: `s3://${stack.stateBucket.name}/`, folder: "" })).rejects.toThrow(
    "state bucket",
  );
  await expect(call("linkFolder", { document: tempFolder(), folder: "" })).rejects.toThrow("is a local path");
  await expect(call("linkTables", { document: database.url })).rejects.toThrow("has a secret written out");

  const document = {
    source: { link: landing, path: "in/a.csv" },
    destination: { link: "shop", table: "pins" },
    mapping: { fields: [{ from: "pin", convert: ["mask"] }] },
    dirty: { limit: 1 },
  };
  const preview: FieldsPreview = await call("fields", {
    document,
    defaultName: "pins",
    baseFolder: "/",
    variables: {},
  });
  expect(preview.fields[1]).toMatchObject({ to: { name: "pin" }, samples: ["****", "****"] });
  expect(preview.destinationColumns).toHaveLength(2);
  expect(JSON.stringify(preview)).not.toContain("hush");

  await call("saveJob", { name: "pins", document, baseFolder: "/" });
  const { runId } = await call("startJob", { name: "pins" });
  await expect
    .poll(() => call("status", runId), { timeout: 120_000, interval: 500 })
    .toMatchObject({ status: "succeeded" });
  const { splits }: SplitsPage = await call("splits", { runId });
  expect(splits).toMatchObject([
    { done: true, slices: [{ attempts: [expect.any(Number)], endedAt: expect.any(Number), rowsRead: 2 }] },
  ]);
  expect(await call("runTables", { runId })).toMatchObject({ items: [{ rowsLoaded: 1, rowsDirty: 1 }] });
  expect(await call("dirtyRows", { runId })).toMatchObject({ items: [{ line: 3, row: { id: "x", pin: "****" } }] });
});
