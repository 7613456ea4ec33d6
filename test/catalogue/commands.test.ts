import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";

async function answer(cli: Cli, ...args: string[]) {
  const { status, stdout, stderr } = await cli.json(...args);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

const yaml = (path: string, more = "") =>
  `group: sales\nvariables: { day: "007" }\nsource: { link: in.csv }\ndestination: { link: out, path: "${path}" }\n${more}`;

test("a saved job runs by name, with its saved link and its own folder, and its draft only when asked", async () => {
  const cli = new Cli();
  cli.write("jobs/in.csv", "id\n1\n");
  await answer(cli, "link", "save", "out", "./exports/");
  await answer(cli, "job", "save", cli.write("jobs/orders.yaml", yaml("first-${day}.json")));
  await answer(cli, "job", "save", cli.write("jobs/orders.yaml", yaml("second.json")), "--draft");

  const first = await answer(cli, "run", "orders");
  expect(readFileSync(join(cli.folder, "exports/first-007.json"), "utf8")).toContain('"id"');
  expect(existsSync(join(cli.folder, "exports/second.json"))).toBe(false);
  const second = await answer(cli, "run", "orders", "--draft");
  expect(existsSync(join(cli.folder, "exports/second.json"))).toBe(true);

  expect(await answer(cli, "runs", "--job", "orders")).toMatchObject([{ runId: second.runId }, { runId: first.runId }]);
  expect(await answer(cli, "job", "list")).toMatchObject([
    { name: "orders", status: "succeeded", version: 2, submitted: 1 },
  ]);
  expect((await cli.start("job", "diff", "orders").result).stdout).toContain("+  path: second.json");
  expect(await answer(cli, "job", "rollback", "orders", "1")).toMatchObject({ version: 3 });
  expect(await cli.json("run", "order")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no saved job order"),
  });
});

test("a group runs every job though one fails, and an export of large jobs imports elsewhere", async () => {
  const cli = new Cli();
  cli.write("in.csv", "id\n1\n");
  await answer(cli, "link", "save", "out", "./exports/");
  const padding = `mapping: { fields: [{ to: note, value: ${"x".repeat(700_000)} }] }`;
  for (const name of ["a", "b", "c"])
    await answer(cli, "job", "save", cli.write(`${name}.yaml`, yaml(`${name}.json`, padding)));
  cli.write("exports/b.json", "taken");

  const started = await cli.json("group", "start", "sales");
  expect(JSON.parse(started.stdout).map(({ status }) => status)).toEqual(["succeeded", "failed", "succeeded"]);
  expect(started.status).toBe(1);

  const exported = await answer(cli, "group", "export", "sales");
  expect(exported.jobs.map(({ name }) => name)).toEqual(["a", "b", "c"]);
  const other = new Cli();
  await answer(other, "job", "import", other.write("sales.json", JSON.stringify(exported)));
  expect(await answer(other, "job", "export")).toEqual(exported);
});
