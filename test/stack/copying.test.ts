import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, it } from "vitest";
import type { FileRecord } from "../../lib/contracts/copy.ts";
import type { JobFile } from "../../lib/index.ts";
import { bucket, copyJob, digests, digestsIn, MARKER } from "../files/copying.ts";
import { putAll } from "../files/harness.ts";
import { ftpStore, plainSftpStore } from "../support/server-stores.ts";
import { fileListener, webServer } from "../support/web-server.ts";
import { startStack, type StackBed } from "./bed/index.ts";

let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2 });
});
afterAll(() => stack?.stop());

it("copies files on the stack, one of them over several invocations, and verifies them", async () => {
  const files = { "in/a b": "a", "in/sub/empty": "", "in/z": randomBytes(11_000_000) };
  const [from, to] = [await bucket(files), await bucket()];
  for (const { link } of [from, to]) await stack.declare(link);
  const job = stack.jobFile(copyJob(from, to, { splitSize: "1MB" }) as JobFile);
  stack.lambda.setEnvironment({ FERRYLINE_STEP_SECONDS: "0" });

  const { json } = await stack.cli("run", job);

  expect(json).toMatchObject({ error: null, filesWritten: 3, bytesRead: 11_000_001, splits: { total: 2 } });
  expect(stack.queue.received.filter(({ ref }) => ref.split === 1)).toHaveLength(3);
  expect(await digestsIn(to)).toEqual({ ...digests(files, "in/"), ...MARKER });
  expect(await to.leftovers()).toEqual([]);
  const records = (await stack.cli<FileRecord[]>("files", json.runId)).json;
  expect(records).toMatchObject(Object.values(digests(files)).map((md5) => ({ md5 })));

  stack.lambda.setEnvironment({});
  expect((await stack.cli("verify", job)).json).toMatchObject({ error: null, verification: { matches: true } });
});

it("waits for a marker in a Wait state, and copies from SFTP to FTP by a list on HTTP", async () => {
  const [from, to] = [await plainSftpStore(), await ftpStore()];
  const { url } = await webServer(fileListener({ list: "a" }, {}));
  const withSecret = async ({ link: { password, ...link } }: typeof from) => ({
    link: await stack.declare({ ...link, secret: await stack.secret(password as string) }),
  });
  const source = {
    startMarker: { name: "ok", wait: "10m" },
    list: { link: await stack.declare({ url: `${url}/list` }) },
  };
  await putAll(from.store, { "in/a": "1", "in/b": "2" });

  const command = stack.start([
    "run",
    stack.jobFile(copyJob(await withSecret(from), await withSecret(to), { source }) as JobFile),
  ]);
  const runId = (await command.runId)!;
  await expect.poll(() => stack.executions.statesEntered(runId), { timeout: 60_000 }).toContain("Wait to plan");
  await putAll(from.store, { "in/ok": "" });

  expect((await command.finished).json).toMatchObject({ error: null, filesWritten: 1 });
  expect(await digestsIn(to)).toEqual({ ...digests({ a: "1" }), ...MARKER });
});
