import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { runsAll } from "../testbed/environments.ts";
import { checkout, createDatabase, tempFolder } from "../testbed/index.ts";
import { databaseWithOrders, ORDER_COUNT, ordersIn } from "./orders.ts";

const INSTALL_MILLISECONDS = 900_000;

/** Without what `npm test` and this checkout would lend to a command. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_|GIT_(DIR|INDEX|WORK))/.test(name)),
  ),
  ...{ npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" },
};

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

const app = `
import { App, Stack } from "aws-cdk-lib";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { Ferryline, type JobFile, type RunReport } from "ferryline";

const load: JobFile = { source: { link: "landing", path: "a.csv" }, destination: { link: "shop" } };
// @ts-expect-error A job has no such key.
export const misspelt: JobFile = { ...load, concurency: 2 };
// @ts-expect-error A run has no such status.
export const status: RunReport["status"] = "finished";

const app = new App({ outdir: "cdk.out" });
const stack = new Stack(app, "Team");
const landing = { bucket: new Bucket(stack, "Landing"), readOnly: true };
new Ferryline(stack, "Migrations", { links: { landing, shop: { url: "postgres://db/shop", secret: "shop" } }, jobs: { load } });
app.synth();
`;

/** The checkout's files as they are now, so that building a package disturbs no other test. */
async function repository(): Promise<string> {
  const copy = tempFolder();
  const files = (await run(checkout, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split(
    "\0",
  );
  for (const file of files.filter((each) => each && existsSync(join(checkout, each))))
    cpSync(join(checkout, file), join(copy, file));
  await run(copy, "git", "init");
  await run(copy, "git", "add", ".");
  const author = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((each) => [
    "-c",
    each,
  ]);
  await run(copy, "git", ...author, "commit", "--quiet", "--message", "Copy");
  return copy;
}

async function installed(specifier: string): Promise<string> {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "package.json"), "{}");
  await run(cwd, "npm", "install", specifier);
  return cwd;
}

async function expectCliWorks(cwd: string): Promise<void> {
  const [from, to] = [await databaseWithOrders("postgres"), await createDatabase("mysql")];
  const job = { source: { link: from.url, table: "orders" }, destination: { link: to.url } };
  writeFileSync(join(cwd, "job.json"), JSON.stringify(job));
  const report = await run(cwd, join(cwd, "node_modules/.bin/ferryline"), "run", "job.json", "--json");
  expect(JSON.parse(report)).toMatchObject({ status: "succeeded", rowsWritten: ORDER_COUNT });
  expect(await ordersIn(to)).toEqual(await ordersIn(from));
}

async function expectAppSynthesises(cwd: string): Promise<void> {
  writeFileSync(join(cwd, "app.mts"), app);
  await run(
    cwd,
    join(checkout, "node_modules/.bin/tsc"),
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "app.mts",
  );
  await run(cwd, process.execPath, "app.mjs");
  expect(readFileSync(join(cwd, "cdk.out/Team.template.json"), "utf8")).toContain('"Handler": "worker.handler"');
}

it("gives another project's CDK app the construct and the job types", async () => {
  const cwd = tempFolder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(checkout, join(cwd, "node_modules/ferryline"));
  symlinkSync(join(checkout, "node_modules/aws-cdk-lib"), join(cwd, "node_modules/aws-cdk-lib"));
  await expectAppSynthesises(cwd);
});

// Each builds the package and installs its dependencies, which takes minutes.
describe.runIf(runsAll)("in an empty folder", { timeout: INSTALL_MILLISECONDS }, () => {
  it("the tarball runs a job and synthesises an app", async () => {
    const copy = await repository();
    symlinkSync(join(checkout, "node_modules"), join(copy, "node_modules"));
    const tarball = (await run(copy, "npm", "pack", "--silent")).trim().split("\n").at(-1)!;
    const cwd = await installed(join(copy, tarball));
    await expectCliWorks(cwd);
    await expectAppSynthesises(cwd);
  });

  it("so does a git URL", async () => {
    const cwd = await installed(`git+${pathToFileURL(await repository()).href}`);
    await expectCliWorks(cwd);
    await expectAppSynthesises(cwd);
  });
});
