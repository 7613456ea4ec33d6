import { randomBytes } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { ftpStore } from "../support/server-stores.ts";
import { copies, copyJob, digestsIn, folder, md5, run, sftp, type Files } from "./copying.ts";
import { contentsOf, putAll } from "./harness.ts";

async function ftp(files: Files) {
  const end = await ftpStore();
  await putAll(end.store, files);
  return end;
}

test.each([
  ["a folder", folder],
  ["SFTP", sftp],
  ["FTP", ftp],
])("in %s, a file and a folder of one name fail that file, and the rest is copied", async (_, open) => {
  const from = await folder({ "in/a": "1", "in/b/c/d": "2", "in/z": "3" });
  const to = await open({ "out/a/old": "4", "out/b": "5" });
  const { error } = await run(copyJob(from, to));
  expect(error).toMatch(/^2 files .*out\/a: a folder of that name is there.*out\/b is a file, not a folder/);
  expect(await digestsIn(to)).toEqual({ "a/old": md5("4"), b: md5("5"), z: md5("3") });
  expect(await to.leftovers()).toEqual([]);
});

test("a link that leads nowhere is replaced, and so is a file behind a link to a folder", async () => {
  const [from, to] = [await folder({ "in/a": "new", "in/sub/b": "new" }), await folder({ "disk/b": "old" })];
  mkdirSync(join(to.root, "out"));
  symlinkSync("../nowhere", join(to.root, "out/a"));
  symlinkSync("../disk", join(to.root, "out/sub"));
  await copies(copyJob(from, to));
  expect(await contentsOf(to.store)).toEqual({ "disk/b": "new", "out/a": "new", "out/_SUCCESS": "" });
});

test.each([
  ["a folder", async (files: Files) => folder(files).then((end) => ({ ...end, folder: end.root }))],
  ["SFTP", sftp],
])("in %s, a link from the destination into the source is not written through", async (_, open) => {
  const files = { "in/one/a": "1", "in/two/a": "2" };
  const both = await open(files);
  mkdirSync(join(both.folder, "out"));
  chmodSync(join(both.folder, "out"), 0o777);
  symlinkSync("../in/two", join(both.folder, "out/one"));
  expect((await run(copyJob(both, both))).error).toMatch(/^1 file .*in\/one\/a .* the source itself is there/);
  expect(await contentsOf(both.store)).toEqual({ ...files, "out/two/a": "2" });
});

test("an encrypted copy with a marker comes back, and no other empty file passes for authentic", async () => {
  process.env.OBSTACLES_KEY = randomBytes(32).toString("hex");
  const key = { key: "${env:OBSTACLES_KEY}" };
  const cli = new Cli();
  cli.write("in/a", "a");
  const job = (from: string, to: string, source: object, destination: object) =>
    cli.run({ source: { link: from, ...source }, destination: { link: to, successMarker: "done", ...destination } });
  expect((await job("in/", "vault/", {}, { encrypt: key })).status).toBe(0);
  expect((await job("vault/", "back/", { decrypt: key }, {})).report).toMatchObject({ error: null, filesWritten: 1 });
  cli.write("vault/a", "");
  expect((await job("vault/", "back/", { decrypt: key }, {})).report.error).toMatch(/vault\/a is empty/);
  expect(readFileSync(join(cli.folder, "back/a"), "utf8")).toBe("a");
});

test("a copy of the working folder leaves out the run store, and --append overwrites nothing", async () => {
  const [cli, to] = [new Cli(), await folder({ old: "old" })];
  cli.write("a", "a");
  cli.write("other/.ferryline/b", "b");
  expect((await cli.json("copy", ".", to.root, "--append")).report).toMatchObject({ error: null, filesWritten: 2 });
  cli.write("a", "changed");
  expect((await cli.json("copy", ".", to.root, "--append")).report.error).toMatch(/already exists/);
  expect(await contentsOf(to.store)).toEqual({ a: "a", old: "old", "other/.ferryline/b": "b" });
});

test("a killed copy through a link is discarded wherever that leads", async () => {
  const cli = new Cli();
  cli.write("in.bin", randomBytes(12_000_000));
  const [real, link] = [cli.write("disk/real.bin", "old"), join(cli.folder, "link.bin")];
  symlinkSync(real, link);
  const job = { source: { link: "in.bin" }, destination: { link }, throttle: { megabytesPerSecond: 4 } };
  const command = cli.start("run", cli.jobFile(job));
  const runId = await command.runId();
  const beside = () => readdirSync(join(cli.folder, "disk"));
  await expect.poll(beside, { timeout: 60_000, interval: 10 }).toHaveLength(2);
  command.process.kill("SIGKILL");
  await command.result;
  await cli.json("discard", runId);
  expect([beside(), readFileSync(real, "utf8"), lstatSync(link).isSymbolicLink()]).toEqual([["real.bin"], "old", true]);
});
