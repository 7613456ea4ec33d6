// Loads a generated CSV file into an embedded PostgreSQL, exports it again, and compares the two.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { stringify } from "yaml";
import type { JobFile } from "../../lib/job/schema.ts";
import { ORDERS_TABLE, sampleOrders } from "./sample.ts";

const ROWS = 100_000;
const folder = resolve(".ferryline/demo");
const env = { ...process.env, FERRYLINE_HOME: join(folder, "state") };

async function run(name: string, job: JobFile): Promise<void> {
  const path = join(folder, `${name}.yaml`);
  await writeFile(path, stringify(job));
  console.log(`\n$ ferryline run .ferryline/demo/${name}.yaml`);
  const [status] = await once(
    spawn(process.execPath, ["dist/cli/main.js", "run", path], { env, stdio: "inherit" }),
    "exit",
  );
  if (status !== 0) throw new Error(`The job ${name} failed.`);
}

await rm(folder, { recursive: true, force: true });
await mkdir(folder, { recursive: true });
const sample = sampleOrders(ROWS);
await writeFile(join(folder, "orders.csv"), sample);
console.log(`Wrote ${ROWS.toLocaleString("en")} sample orders. Starting an embedded PostgreSQL (PGlite).`);

const db = await PGlite.create();
await db.exec(ORDERS_TABLE);
// One connection at a time is enough, but the last may still be closing when the next arrives.
const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: 0, maxConnections: 4 });
await server.start();
try {
  const link = `postgres://postgres@${server.getServerConn()}/postgres`;
  await run("load-orders", {
    source: { link: "./orders.csv" },
    destination: { link, table: "orders" },
    concurrency: 1,
  });
  await run("export-orders", {
    source: { link, table: "orders" },
    destination: { link: "./export/", successMarker: "_SUCCESS", md5Records: { path: "audit/" } },
    concurrency: 1,
    splitSize: "4MB",
  });
} finally {
  await server.stop();
  await db.close();
}

const names = (await readdir(join(folder, "export"))).sort();
const parts = await Promise.all(
  names.filter((name) => name.endsWith(".csv")).map((name) => readFile(join(folder, "export", name), "utf8")),
);
// A table keeps no order.
const recordsOf = (texts: string[]): string =>
  texts
    .flatMap((text) => text.split(/^(?=\d{16},)/m).slice(1))
    .sort()
    .join("");
if (recordsOf(parts) !== recordsOf([sample])) throw new Error("The export differs from the sample.");
console.log(`\n.ferryline/demo/export/\n${names.map((name) => `  ${name}`).join("\n")}`);
console.log("\nEach exported row equals the sample's, byte for byte.");
const [{ runId }] = JSON.parse(
  execFileSync(process.execPath, ["dist/cli/main.js", "runs", "--json"], { env, encoding: "utf8" }),
);
console.log(`To see the run in a browser: FERRYLINE_HOME=.ferryline/demo/state node dist/cli/main.js console ${runId}`);
