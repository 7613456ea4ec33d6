// The worker's bundle beside the CLI, one split at a time, both under the Node that Lambda runs. Its run store is
// MinIO, and Step Functions and Secrets Manager answer at once, so AWS's own latencies are not in these figures.
import { once } from "node:events";
import { readdir, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { pinsOf } from "../functions/shared/declaration.ts";
import { writePins } from "../functions/shared/pins.ts";
import { bundle } from "../infra/bundle.ts";
import { S3Store } from "../lib/connectors/s3/store.ts";
import type { RunReport } from "../lib/contracts/report.ts";
import type { Advance, SlotRef, SplitRef } from "../lib/contracts/runner.ts";
import { Lambda } from "../test/stack/bed/lambda.ts";
import { createBucketOn } from "../test/testbed/bucket.ts";
import { ensureEnvironments, environmentBin } from "../test/testbed/environments.ts";
import { isolateEnvironment } from "../test/testbed/isolate-environment.ts";
import { checkout } from "../test/testbed/paths.ts";
import { startMinio } from "../test/testbed/servers/minio.ts";
import { checked, median, printHead, printRow } from "./measure.ts";
import { postgresFingerprint, type Bed } from "./paths.ts";
import { shell, type Timing } from "./shell.ts";

export const STACK = { name: "the stack's worker" };

type InTurns = (...sides: (() => Promise<Timing>)[]) => Promise<Timing[][]>;

const HANDLERS = ["control", "coordinator", "worker"] as const;
const MOST_LOAD_SECONDS = 0.3;
const AT_MOST = 1.15;

const node = (): string => join(environmentBin("aws"), "node");

export async function timeStack(bed: Bed, table: string, inTurns: InTurns): Promise<void> {
  await ensureEnvironments(["aws"]);
  const code = join(bed.folder, "handlers");
  bundle(
    HANDLERS.map((name) => `functions/${name}`),
    code,
    "node24",
  );
  const minio = await startMinio();
  isolateEnvironment(minio.address);
  const SecretString = bed.postgresSource.password;
  const aws = createServer((request, response) =>
    request.resume().on("end", () => response.end(JSON.stringify({ SecretString }))),
  );
  await once(aws.listen(0, "127.0.0.1"), "listening");
  const bucket = await createBucketOn(minio.address);
  const state = new S3Store({ bucket: bucket.name });
  const environment = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("AWS_"))),
    AWS_ENDPOINT_URL: `http://127.0.0.1:${(aws.address() as AddressInfo).port}`,
    BED_CALLS_FILE: devNull,
    FERRYLINE_STATE_BUCKET: bucket.name,
    FERRYLINE_STATE_MACHINE_ARN: "arn:aws:states:us-east-1:123456789012:stateMachine:Runs",
    FERRYLINE_HEARTBEAT_MILLISECONDS: "30000",
    FERRYLINE_UNBROKEN_BYTES: "18000000000",
    FERRYLINE_WORKERS_PER_JOB: "32",
  };
  const functions = HANDLERS.map((handler) => ({
    handler,
    name: handler,
    arn: handler,
    timeoutSeconds: 900,
    memory: 1769,
    environment,
  }));
  const lambda = new Lambda(functions, code, {});
  try {
    const [loading] = await inTurns(() => timeLoading(join(code, "worker.mjs"), environment, bed.folder));
    const seconds = median(loading!);
    console.log(
      `\nThe worker's bundle loads in ${(seconds * 1000).toFixed(0)} ms${seconds > MOST_LOAD_SECONDS ? ", missed" : ""}.`,
    );
    await timeSplits(bed, table, { lambda, state }, inTurns);
  } finally {
    await lambda.stop();
    state.close();
    aws.close().closeAllConnections();
    await minio.stop();
  }
}

async function timeLoading(file: string, environment: object, folder: string): Promise<Timing> {
  const script = `Object.assign(process.env, ${JSON.stringify(environment)});
    const began = performance.now();
    const { handler } = await import(${JSON.stringify(file)});
    if (typeof handler === "function") console.log((performance.now() - began) / 1000);`;
  await writeFile(join(folder, "load.mjs"), script);
  return { seconds: parseFloat((await shell(`${node()} load.mjs`, folder)).stdout) };
}

interface Stack {
  lambda: Lambda;
  state: S3Store;
}

async function timeSplits(bed: Bed, table: string, stack: Stack, inTurns: InTurns): Promise<void> {
  const { postgresSource: from, postgresTarget: to, folder } = bed;
  const links = {
    from: { url: from.urlWithoutPassword, secret: "login" },
    to: { url: to.urlWithoutPassword, secret: "login" },
  };
  await writePins(stack.state, await pinsOf(links, []));
  const contest = {
    reset: () => to.query(`DROP TABLE IF EXISTS ${table}; CHECKPOINT`),
    fingerprint: () => postgresFingerprint(to, table),
    expected: await postgresFingerprint(from, table),
  };
  printHead(
    `${table}, PostgreSQL to PostgreSQL, for each split`,
    "splitSize",
    "local, s",
    "stack, s",
    "times as long",
    "at most",
  );
  for (const splitSize of ["256MB", "32MB"]) {
    const job = { source: { link: "from", table }, destination: { link: "to" }, concurrency: 1, splitSize };
    await writeFile(join(folder, "local.json"), JSON.stringify({ ...job, links: { from: from.url, to: to.url } }));
    const timings = await inTurns(
      () => checked(contest, "The CLI", () => localSplit(folder)),
      () => checked(contest, "The worker", () => stackSplit({ ...job, links }, stack)),
    );
    const [local, worker] = timings.map(median) as [number, number];
    printRow(splitSize, local, worker, worker / local, `${AT_MOST}${worker / local > AT_MOST ? ", missed" : ""}`);
  }
}

/** From when the splits were handed out until the last was done, by the run store's files. */
async function localSplit(folder: string): Promise<Timing> {
  const { stdout } = await shell(`${node()} ${join(checkout, "dist/cli/main.js")} run local.json --json`, folder);
  const { runId, splits } = JSON.parse(stdout) as RunReport;
  const paths = (await readdir(join(folder, "state"), { recursive: true })).filter((path) => path.includes(runId));
  const times = (part: string): Promise<number[]> =>
    Promise.all(
      paths
        .filter((path) => path.includes(part))
        .map(async (path) => (await stat(join(folder, "state", path))).mtimeMs),
    );
  const milliseconds = Math.max(...(await times("/receipts/"))) - Math.min(...(await times("/manifests/")));
  return { seconds: milliseconds / 1000 / splits.total };
}

/** Plays the state machine, and times the worker's invocations whole. */
async function stackSplit(document: object, { lambda, state }: Stack): Promise<Timing> {
  const invoke = async <Answer>(handler: string, event: unknown): Promise<Answer> => {
    const { failed, payload } = await lambda.invoke(handler, event);
    if (failed || "failure" in Object(payload)) throw new Error(`The ${handler} failed: ${JSON.stringify(payload)}`);
    return payload as Answer;
  };
  const argument = { document, defaultName: "bench", baseFolder: "/", variables: {} };
  const { result: slot } = await invoke<{ result: SlotRef }>("control", { operation: "start", argument });
  const splits = new Set<number>();
  let milliseconds = 0;
  for (let next: Advance; (next = await invoke<Advance>("coordinator", slot)).action !== "done";) {
    if (next.action !== "work") continue;
    for (const ref of JSON.parse(String(await state.get(next.manifest))) as SplitRef[]) {
      const began = performance.now();
      await invoke("worker", { Records: [{ body: JSON.stringify({ ref, token: "token" }) }] });
      milliseconds += performance.now() - began;
      splits.add(ref.split);
    }
  }
  return { seconds: milliseconds / 1000 / splits.size };
}
