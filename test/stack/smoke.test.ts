import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ListObjectsV2Command } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { createBucketOn } from "../testbed/bucket.ts";
import { checkout, servers, type Bucket } from "../testbed/index.ts";
import { objectCreated } from "./bed/events.ts";
import { STACK_NAME, startStack, type StackBed } from "./bed/index.ts";

let stack: StackBed;
let bucket: Bucket;
beforeAll(async () => {
  bucket = await createBucketOn(servers.minio);
  stack = await startStack({ maxWorkers: 2, links: { lake: `s3://${bucket.name}/team/` }, markerLinks: ["lake"] });
});
afterAll(() => Promise.all([stack?.stop(), bucket?.drop()]));

function smoke(...args: string[]): Promise<{ status: unknown; lines: string[] }> {
  const env = { ...stack.environment, PATH: process.env.PATH, npm_config_update_notifier: "false" };
  return new Promise((resolve) =>
    execFile(
      "npm",
      ["run", "--silent", "smoke", "--", "--stack", STACK_NAME, ...args],
      { cwd: checkout, env },
      (error, stdout) => resolve({ status: error?.code ?? 0, lines: stdout.trim().split("\n") }),
    ),
  );
}

/** Stands in for API Gateway. */
async function gateway(isOpen = false): Promise<string> {
  const server = createServer(({ headers }, response) => {
    const isSigned = headers.authorization?.includes("/execute-api/aws4_request");
    response.writeHead(isSigned || isOpen ? 200 : 403, { connection: "close" }).end('{"items":[]}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function keys(): Promise<string[]> {
  const { Contents = [] } = await bucket.client.send(new ListObjectsV2Command({ Bucket: bucket.name }));
  return Contents.map(({ Key }) => Key!);
}

it("runs, triggers and schedules jobs, and leaves no file or job behind", async () => {
  let isOver = false;
  const finished = smoke("--link", "lake", "--api", await gateway()).finally(() => (isOver = true));
  // S3 and the Scheduler, each once.
  for (let marked = false, fired = false; !isOver; await sleep(500)) {
    const marker = (await keys()).find((key) => key.endsWith("/ok"));
    if (marker && !marked) marked = Boolean(await stack.events.put(objectCreated(bucket.name, marker)));
    const [timer] = fired ? [] : await stack.events.timers();
    if (timer) fired = Boolean(await timer.fire(new Date().toISOString().replace(/:[\d.]+Z/, ":00Z")));
  }

  const { status, lines } = await finished;
  expect(lines.filter((line) => !line.startsWith("ok "))).toEqual(["skipped  jobs: the stack declares none"]);
  expect([status, lines.length]).toEqual([0, 8]);
  expect([await keys(), await stack.events.timers()]).toEqual([[], []]);
}, 300_000);

it("fails on a link that cannot be reached, a job that is blocked, and an API that anyone may call", async () => {
  const links = { lake: `s3://${bucket.name}/team/`, gone: "s3://ferryline-no-such-bucket" };
  const jobs = {
    missing: { source: { link: "lake", path: "missing.csv" }, destination: { link: "lake", path: "a.json" } },
  };
  await stack.access.deploy(stack.lambda, { links, jobs });

  const { status, lines } = await smoke("--api", await gateway(true));

  expect(lines.filter((line) => line.startsWith("FAILED"))).toEqual(
    [/links: gone: /, /jobs: missing: /, /API: .* no signature was answered 200/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect(status).toBe(1);
});
