import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pathOfEntry } from "../../lib/connectors/files/selecting/list-file.ts";
import { Selection } from "../../lib/connectors/files/selection.ts";
import { deadlines } from "../engine/rig.ts";
import { refusalOf, resolve } from "../job/resolving.ts";
import { bucket, md5 } from "./copying.ts";
import { collect, putAll } from "./harness.ts";
import { FORMATS, Selecting, took } from "./selecting.ts";

const failed = (message: RegExp) => ({ status: "failed", error: expect.stringMatching(message), taken: [] });

describe.each(FORMATS)("as %s", (format) => {
  test("several paths, beside the destination and planned a split at a time", async () => {
    const job = await Selecting.of(format, ["a/1", "a/x/2", "ab/3", "b/4", "b/5"]);
    job.rig.deadline = deadlines.tiny;
    expect(await job.run({ path: ["b/5", "a/"] }, { splitSize: 1 })).toMatchObject(took("a/1", "a/x/2", "b/5"));
    expect(await job.run({ path: ["a/", "typo/"] })).toMatchObject(failed(/No file was found in .*typo/));
    const [beside, inside] = ["c/", "b/c/"].map((path) => ({ destination: { link: job.from.link, path } }));
    expect(await job.run({ path: ["a/", "b/"] }, beside)).toMatchObject({ status: "succeeded" });
    expect(await job.run({ path: ["a/", "b/"] }, inside)).toMatchObject(failed(/the source .* itself/));
  });

  test("a list file on another link", async () => {
    const job = await Selecting.of(format, ["in/a", "in/.b", "in/d/c", "in/other", "secret"]);
    const lists = await bucket({
      "20270104.txt": `\ufeffd/c\r\n\r\n${job.from.root}/in/a\n./.b\nd/c`,
      climbs: "a\n../secret",
      wrong: "a\nabsent",
    });
    const run = (path: string) => job.run({ list: { link: lists.link, path } });
    expect(await run("${dateformat(yyyyMMdd)}.txt")).toMatchObject(took("in/.b", "in/a", "in/d/c"));
    expect(await run("climbs")).toMatchObject(failed(/line 2 a file outside/));
    expect(await run("wrong")).toMatchObject(failed(/in\/absent does not exist/));
  });

  test("filters on files and folders, with macros", async () => {
    const days = ["in/d0103/a.x", "in/d0103/deep/b.x", "in/d0103/tmp/c.x", "in/d0103/aXx", "in/d0104/d.x"];
    const job = await Selecting.of(format, [...days, "in/top.x"]);
    const folders = ["*${dateformat(MMdd, -1, DAY)}", "!/tm?p/"];
    const variables = { variables: { end: ".x" } };
    expect(await job.run({ folders, files: ["/\\w{1,2}${end}/"] }, variables)).toMatchObject(took(days[0]!, days[1]!));
    expect(await job.run({ files: ["/D0103/.*/i", "top*", "!*.x"] })).toMatchObject(took(days[3]!));
    expect(await job.run({ folders: ["none"] })).toMatchObject(failed(/No file/));
  });

  test("times from the first bound up to the second, in the job's zone", async () => {
    const times = { "in/a": "02T22:59:59.999", "in/b": "02T23:00", "in/c": "03T22:59:59.999", "in/d": "03T23:00" };
    const job = await Selecting.of(format, Object.keys(times));
    for (const [path, time] of Object.entries(times)) job.touch(path, `2027-01-${time}Z`);
    const modified = {
      from: "${dateformat(yyyy-MM-dd, -1, DAY)} 00:00:00",
      before: "${timestamp(dateformat(yyyyMMdd))}",
    };
    expect(await job.run({ modified }, { timeZone: "Europe/Berlin" })).toMatchObject(took("in/b", "in/c"));
    expect(await job.run({ modified: { from: "2027-02-01" } })).toMatchObject({
      ...took(),
      notes: [expect.stringMatching(/Nothing was moved/)],
    });
    expect(await job.run({ modified, path: "typo/" })).toMatchObject(failed(/No file/));
  });

  test("only what no successful run has loaded", async () => {
    const job = await Selecting.of(format, ["in/b", "in/d"]);
    const source = { onlyNew: true };
    const stopped = await job.rig.service.start(job.request(source));
    await job.rig.stage(stopped);
    await job.rig.service.stop(stopped.runId);
    await job.taken();
    expect(await job.run(source)).toMatchObject(took("in/b", "in/d"));
    expect(await job.run(source)).toMatchObject(took());
    expect(await job.rig.service.check(job.request(source))).toMatchObject({ status: "ready" });
    await job.add("in/a", "in/c");
    expect(await job.run(source)).toMatchObject(took("in/a", "in/c"));

    await job.add("in/b");
    expect(await job.run({ onlyNew: "names" })).toMatchObject(took());
    if (format === "csv") expect(await job.run(source)).toMatchObject(failed(/in\/b has changed since/));
    expect(await job.run(format === "csv" ? { onlyNew: "versions" } : source)).toMatchObject(took("in/b"));
    expect(await job.run({ ...source, path: "in/b" })).toMatchObject(took());
    await job.from.store.remove(["in/a", "in/b", "in/c", "in/d"]);
    expect(await job.run(source)).toMatchObject(took());
  });

  test("says what it passes over that is no file", async () => {
    const job = await Selecting.of(format, ["in/a", "other/b"]);
    symlinkSync("../other", join(job.from.root!, "in/link"));
    expect(await job.run({})).toMatchObject({ ...took("in/a"), notes: [expect.stringMatching(/skipped: link/)] });
  });
});

test("rows are published only if each file is what its sidecar says", async () => {
  const job = await Selecting.of("csv", []);
  job.rig.deadline = deadlines.tiny;
  const [small, large] = ["path\nsmall\n", `path\n${`${"x".repeat(99_999)}\n`.repeat(200)}`];
  const run = async (changes: Record<string, string>) => {
    const sound = { "in/a": small, "in/a.md5": `${md5(small)}  a\n`, "in/b": large, "in/b.md5": md5(large) };
    await job.from.store.remove(["in/c"]);
    await putAll(job.from.store, { ...sound, "in/_SUCCESS": "", ...changes });
    return job.run({ md5Suffix: ".md5" });
  };
  expect(await run({})).toMatchObject({ status: "succeeded", rowsWritten: 201 });
  expect(await run({ "in/b": `${large.slice(0, -2)}y\n` })).toMatchObject(failed(/in\/b has the MD5/));
  expect(await run({ "in/a": "path\nother\n" })).toMatchObject(failed(/in\/a has the MD5/));
  expect(await run({ "in/a": "" })).toMatchObject(failed(/in\/a has the MD5/));
  expect(await run({ "in/c": small })).toMatchObject(failed(/in\/c.md5 is missing/));
});

test("goes on from every file with exactly those that follow it", async () => {
  const { store } = await bucket(Object.fromEntries(["a/1", "a/2", "a0", "b/1", "c/x/1"].map((path) => [path, "x"])));
  const selection = new Selection(store, { path: "", paths: ["a/", "a0", "c/"] });
  const all = await collect(selection.files());
  expect(all.map(({ name }) => name)).toEqual(["1", "2", "a0", "x/1"]);
  for (const [index, { next }] of all.entries())
    expect(await collect(selection.files(next))).toEqual(all.slice(index + 1));
});

test.each([
  ["a/b", "~/in/a/b"],
  ["/home/me/in/a", "~/in/a"],
  ["sftp://me@h/home/me/in/a%20b", "~/in/a b"],
  ...["../a", "a/../../b", "a\\..\\..\\b", "/home/me/inside/a", "/home/me/in/../a"].map((entry) => [entry, "outside"]),
  ...["sftp://other/home/me/in/a", "sftp://h/home/me/in/%2e%2e/a"].map((entry) => [entry, "outside"]),
  ["sftp://h/home/me/in/a?sig=1", "a query"],
  ["a/", "a folder"],
  ["a//b", '"//"'],
])("the list entry %s gives %s", (entry, expected) => {
  const bounds = { folder: "~/in/", real: "home/me/in/", address: "there", origin: "sftp://h" };
  const parse = () => pathOfEntry(entry, bounds, (problem) => expect.fail(problem));
  if (expected.startsWith("~")) expect(parse()).toBe(expected);
  else expect(parse).toThrow(expected);
});

test.each([
  [{ path: ["a/", "a/b"] }, "names /a/b twice"],
  [{ path: "a", folders: ["x"] }, "source.folders chooses among"],
  [{ files: ["/(/"] }, "source.files has a mistake"],
  [{ modified: { from: "${dateformat(yyyyMMdd)}" } }, "source.modified.from is no time"],
  [{ modified: { from: "2027-01-02", before: "2027-01-01" } }, "holds no time"],
  [{ startMarker: "../ok" }, "must name a file in the source's folder"],
  [{ startMarker: { name: "ok", wait: "8d" } }, "at most 7d"],
  [{ snapshot: true }, "for webhdfs:// only"],
  [{ onlyNew: true }, "the rows that clear: all removes would be lost"],
])("%j is refused", async (source, message) => {
  const destination = { link: "postgres://localhost/d", clear: "all" };
  expect(await refusalOf({ source: { link: "s3://b/", ...source }, destination })).toContain(message);
});

test.each([
  ["yyyyDDD u k K", "2027004 1 24 0"],
  ["Z X XX XXX", "+0530 +05 +0530 +05:30"],
])("the pattern %s", async (pattern, path) => {
  const changes = { source: { link: "s3://b/", path: `\${dateformat(${pattern})}` }, timeZone: "Asia/Kolkata" };
  expect((await resolve(changes, { plannedAt: new Date("2027-01-03T18:30:00Z") })).job.source.path).toBe(path);
});
