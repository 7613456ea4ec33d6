import { randomBytes } from "node:crypto";
import { rm, symlink, truncate } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkJob, messages } from "../check/checking.ts";
import { frozenAt } from "../engine/intercept.ts";
import { deadlines, Rig } from "../engine/rig.ts";
import { Cli } from "../support/cli.ts";
import { plainSftpStore } from "../support/server-stores.ts";
import {
  bucket,
  copies,
  copyJob,
  digests,
  digestsIn,
  ENDS,
  folder,
  MARKER,
  md5,
  recordsOf,
  run,
  verify,
} from "./copying.ts";
import { collect, contentsOf, putAll } from "./harness.ts";

const TREE = {
  "in/a.csv": "not,rows\n\xff",
  "in/empty": "",
  "in/.hidden": "h",
  "in/deep/er/naïve #1?.bin": randomBytes(300_000),
  "in/large": randomBytes(9_000_000),
};

describe.each(Object.entries(ENDS))("a copy into %s", (name, open) => {
  test("keeps every byte and name, and records each file before the marker", async () => {
    const [from, to] = [await (name === "S3" ? ENDS.SFTP : bucket)(TREE), await open()];
    const copied = await copies(copyJob(from, to, { destination: { md5Records: { path: "audit/" } } }));

    expect(await digestsIn(to)).toEqual({ ...digests(TREE, "in/"), ...MARKER });
    expect(copied).toMatchObject({ filesWritten: 5, filesSkipped: 0, rowsRead: 0, bytesRead: 9_300_012 });
    const lines = String(await to.store.get(`audit/${copied.runId}.md5.jsonl`)).trimEnd();
    expect(lines.split("\n").map((line) => JSON.parse(line))).toEqual(
      copied.records.map((record) => ({ ...record, runId: copied.runId })),
    );
    expect(copied.records.at(-1)).toEqual({
      source: await from.store.address("in/large"),
      destination: await to.store.address("out/large"),
      outcome: "written",
      bytes: 9_000_000,
      md5: md5(TREE["in/large"]),
      verified: name === "S3" ? "server-parts" : "read-back",
    });
    expect(copied.records[0]).toMatchObject({ verified: name === "S3" ? "server-md5" : "read-back" });
    expect(await to.leftovers()).toEqual([]);
  });

  test("skips only what has the same content, replaces by default, and can abandon", async () => {
    const files = { "in/same": "same", "in/changed": "new!", "in/longer": "longer", "in/fresh": "f" };
    const there = { "out/same": "same", "out/changed": "old!", "out/longer": "x", "out/other": "o" };
    const [from, to] = [await folder(files), await open(there)];
    const expected = { ...digests(files, "in/"), other: md5("o"), ...MARKER };

    const abandoned = await run(copyJob(from, to, { destination: { duplicates: "abandon" } }));
    expect(abandoned).toMatchObject({ status: "failed", error: expect.stringMatching(/out\/\w+ already exists/) });
    expect(await contentsOf(to.store)).toEqual(there);

    const { version } = (await to.store.stat("out/same"))!;
    const skipped = await copies(copyJob(from, to, { destination: { duplicates: "skip" } }));
    expect(skipped).toMatchObject({ filesWritten: 3, filesSkipped: 1 });
    expect(await digestsIn(to)).toEqual(expected);
    expect(await to.store.stat("out/same")).toMatchObject({ version });

    await putAll(from.store, { "in/same": "else" });
    expect(await copies(copyJob(from, to))).toMatchObject({ filesWritten: 4, filesSkipped: 0 });
    expect(await digestsIn(to)).toEqual({ ...expected, same: md5("else") });
  });

  test("fails a file that changes, shrinks or vanishes, and then writes no marker", async () => {
    const large = randomBytes(9_000_000);
    const from = await folder({ "in/changes": "1", "in/shrinks": large, "in/stays": "s", "in/vanishes": "v" });
    const [to, rig] = [await open({ "out/_SUCCESS": "" }), new Rig()];
    const ref = await rig.start(copyJob(from, to));
    const splits = await rig.nextSplits(ref);
    await putAll(from.store, { "in/changes": "2" });
    await truncate(join(from.root, "in/shrinks"), 8_500_000);
    await rm(join(from.root, "in/vanishes"));
    await rig.moveAll(splits);

    const report = await rig.finish(ref);
    expect(report).toMatchObject({ status: "failed", errorKind: "data", filesWritten: 1 });
    expect(report.error).toMatch(/^3 files could not be copied.*changes changed.*shrinks changed.*vanishes changed/);
    expect(await contentsOf(to.store)).toEqual({ "out/stays": "s" });
    expect((await recordsOf(rig, ref.runId)).map(({ outcome }) => outcome[0]).join("")).toBe("ffwf");
    expect(await to.leftovers()).toEqual([]);
  });
});

test("abandon finds a file that is not among the first", async () => {
  const names = Array.from({ length: 201 }, (_, index) => [`in/${1000 + index}`, ""]);
  const [from, to] = [await bucket(Object.fromEntries(names)), await folder({ "out/1200": "mine" })];
  const report = await run(copyJob(from, to, { destination: { duplicates: "abandon" } }));
  expect(report.error).toMatch(/out\/1200 already exists/);
  expect(await contentsOf(to.store)).toEqual({ "out/1200": "mine" });
});

test("one file goes to a name or into a folder", async () => {
  const [from, to] = [await folder({ "in/a.bin": "a" }), await bucket()];
  await copies(copyJob(from, to, { source: { path: "in/a.bin" }, destination: { path: "x/b.bin" } }));
  await copies(copyJob(from, to, { source: { path: "in/a.bin" } }));
  expect(await contentsOf(to.store)).toEqual({
    "out/_SUCCESS": "",
    "out/a.bin": "a",
    "x/_SUCCESS": "",
    "x/b.bin": "a",
  });
  expect((await run(copyJob(from, to, { destination: { path: "y" } }))).error).toMatch(/End the path in "\/"/);
});

test("flatten drops the folders, and refuses two files of one name before it writes any", async () => {
  const [from, to] = [await folder({ "in/a/1": "1", "in/b/c/2": "2" }), await folder()];
  const job = copyJob(from, to, { destination: { flatten: true } });
  await copies(job);
  const before = await contentsOf(to.store);
  expect(before).toEqual({ "out/1": "1", "out/2": "2", "out/_SUCCESS": "" });
  await putAll(from.store, { "in/z/1": "other" });
  expect((await run(job)).error).toMatch(/in\/a\/1 and .*in\/z\/1 would both be copied to 1\./);
  expect(await contentsOf(to.store)).toEqual(before);
});

test("a sidecar that is missing, unreadable or different fails its file, and none is copied", async () => {
  const from = await folder({
    ...{ "in/bare": "b", "in/bare.md5": md5("b").toUpperCase() },
    ...{ "in/summed": "s", "in/summed.md5": `${md5("s")} *summed\n` },
    ...{ "in/wrong": randomBytes(9_000_000), "in/wrong.md5": md5("w") },
    ...{ "in/alone": "a", "in/garbled": "g", "in/garbled.md5": "?" },
  });
  const to = await bucket();
  const { error } = await run(copyJob(from, to, { source: { md5Suffix: ".md5" } }));
  expect(error).toMatch(/^3 files.*alone.md5 is missing.*garbled.md5 does not hold.*wrong has the MD5/);
  expect(await contentsOf(to.store)).toEqual({ "out/bare": "b", "out/summed": "s" });
  expect(await to.leftovers()).toEqual([]);
});

test("a source's own marker is not copied early", async () => {
  const [from, to] = [await folder({ "in/_SUCCESS": "", "in/a": "a" }), await folder()];
  const rig = new Rig();
  const ref = await rig.start(copyJob(from, to));
  await rig.stage(ref);
  expect(await contentsOf(to.store)).toEqual({ "out/a": "a" });
  expect(await rig.finish(ref)).toMatchObject({ status: "succeeded", filesWritten: 1, filesSkipped: 1 });

  await putAll(from.store, { "in/_SUCCESS": "data" });
  expect((await run(copyJob(from, to))).error).toMatch(/the success marker goes there/);
  expect(await contentsOf(to.store)).toEqual({ "out/a": "a" });
});

test("nothing is written into the source", async () => {
  const files = { "in/a": "a", "in/in/a": "b" };
  const both = await folder(files);
  await symlink("in", join(both.root, "alias"));
  for (const path of ["in/", "in/sub/", "alias/sub/"]) {
    expect((await run(copyJob(both, both, { destination: { path } }))).error).toMatch(/the source .* itself/);
  }
  const upwards = await run(copyJob(both, both, { destination: { path: "" } }));
  expect(upwards.error).toMatch(/in\/in\/a cannot be copied .* the source itself is there/);
  expect(await contentsOf(both.store)).toEqual({ ...files, a: "a" });
});

test("a link in the destination is replaced, and not written through", async () => {
  const [from, to] = [await folder({ "in/a": "new" }), await folder({ outside: "kept", "out/b": "b" })];
  await symlink("../outside", join(to.root, "out/a"));
  await copies(copyJob(from, to));
  expect(await contentsOf(to.store)).toMatchObject({ outside: "kept", "out/a": "new" });
});

test("no files fail the run, unless that is allowed", async () => {
  const [from, to] = [await folder(), await folder()];
  expect((await run(copyJob(from, to))).error).toMatch(/No file was found/);
  await copies(copyJob(from, to, { destination: { allowEmpty: true } }));
  expect(await digestsIn(to)).toEqual(MARKER);
});

test("Content-Type is the source's, or else follows the name", async () => {
  const [from, to] = [await bucket(), await bucket()];
  const options = { contentType: "text/x-own; charset=koi8-r" };
  const contents = { empty: "", large: randomBytes(9_000_000), small: "s" };
  for (const [name, content] of Object.entries(contents)) {
    await from.store.put(`in/${name}`, Buffer.from(content), "replace", options);
  }
  const typeOf = async (path: string) => {
    let found;
    const { version } = (await to.store.stat(path))!;
    await collect(to.store.read(path, { version, start: 0, end: 0, onContentType: (type) => (found = type) }));
    return found;
  };
  await copies(copyJob(from, to));
  for (const name of Object.keys(contents)) expect(await typeOf(`out/${name}`)).toBe(options.contentType);
  await copies(copyJob(await folder({ "in/index.html": "<p>" }), to));
  expect(await typeOf("out/index.html")).toBe("text/html");
  await copies(copyJob(from, to, { destination: { copyContentType: false } }));
  expect(await typeOf("out/small")).toMatch(/octet-stream/);
});

test.each([
  ["that it had seen", { "out/f": "oldest" }, /^put .*sights/],
  ["that it had seen, at its last step", { "out/f": "oldest" }, /^commit/],
  ["that was not there", {}, /^commit/],
])("a late worker does not overwrite a newer run's file %s", async (_, there, moment) => {
  const [from, to, rig] = [await folder({ "in/f": "old" }), await folder(there), new Rig()];
  const old = await rig.start(copyJob(from, to));
  const [split] = await rig.nextSplits(old);
  const thaw = await frozenAt(moment, () => rig.move(split!));
  rig.crash(old);
  await copies(copyJob(await folder({ "in/f": "new" }), to), rig);
  await thaw();
  expect(await contentsOf(to.store)).toEqual({ "out/f": "new", "out/_SUCCESS": "" });
  expect(await to.leftovers()).toEqual([]);
});

test("a throttle holds the whole copy back", async () => {
  const from = await folder({ "in/a": randomBytes(300_000), "in/b": randomBytes(300_000) });
  const { startedAt, endedAt } = await copies(copyJob(from, await folder(), { throttle: { megabytesPerSecond: 1 } }));
  expect(Date.parse(endedAt!) - Date.parse(startedAt)).toBeGreaterThan(550);
});

test("check describes a copy, and writes nothing", async () => {
  const [from, to] = [await folder(TREE), await folder()];
  const report = await checkJob(copyJob(from, to));
  expect(report).toMatchObject({ status: "ready", guarantees: { consistency: "pinned" } });
  expect(report.tables).toMatchObject([
    { action: "copies 5 files, replacing any of the same name", estimatedBytes: 9_300_012, splits: { count: 2 } },
  ]);
  expect(report.guarantees!.atomicity[0]).toMatch(/one by one/);
  expect(await contentsOf(to.store)).toEqual({});

  const long = await checkJob(
    copyJob(await folder({ [`in/${"x".repeat(254)}`]: "" }), to, { destination: { compression: "gzip" } }),
  );
  expect(messages(long, "blocked")).toEqual([expect.stringMatching(/more than 255 bytes/)]);
});

test.each([
  [{ destination: { duplicates: "append" } }, /duplicates cannot be append/],
  [{ destination: { kmsKey: "alias/a" } }, /kmsKey is for S3/],
  [{ destination: { compression: "zstd" } }, /can only be gzip/],
  [{ destination: { encrypt: { key: "ab".repeat(32) } } }, /cannot be written out/],
  [{ source: { compression: "gzip" } }, /use source.unpack/],
  [{ source: { unpack: "zip", format: "csv" } }, /unpack is for files that are copied/],
  [{ throttle: { rowsPerSecond: 1 } }, /Use megabytesPerSecond/],
])("%j is refused", async (options, message) => {
  await expect(new Rig().start(copyJob(await folder(), await folder(), options))).rejects.toThrow(message);
});

describe.each(Object.entries({ ...ENDS, "SFTP with no shell": plainSftpStore }))("verify of %s", (_, open) => {
  test("reads back, and finds one changed byte and a missing file", async () => {
    const files = { "in/a": "a", "in/gone": "g", "in/large": randomBytes(1_100_000) };
    const [from, to, rig] = [await folder(files), await open(), new Rig()];
    rig.deadline = deadlines.tiny;
    const job = copyJob(from, to, { destination: { duplicates: "abandon" }, splitSize: "512KB" });
    await copies(job);
    expect(await verify(job, rig)).toMatchObject({
      status: "succeeded",
      verification: { tables: [{ sourceRows: 3 }] },
    });

    const changed = Buffer.from(files["in/large"]);
    changed[1_000_000]! ^= 1;
    await putAll(to.store, { "out/large": changed });
    await to.store.remove(["out/gone"]);
    const report = await verify(job, rig);
    expect(report).toMatchObject({ status: "failed", error: expect.stringMatching(/1 missing, 1 changed/) });
    expect(report.verification!.tables[0]!.differences).toEqual([
      { kind: "missing", key: { path: expect.stringMatching(/out\/gone$/) } },
      {
        kind: "changed",
        key: { path: expect.stringMatching(/out\/large$/) },
        columns: [{ name: "md5", source: md5(files["in/large"]), destination: md5(changed) }],
      },
    ]);
  });
});

test("the command copies folders, skips, lists the records and verifies", async () => {
  const cli = new Cli();
  cli.write("in/sub/a.txt", "a");
  expect((await cli.start("copy", "in", "out/").result).stdout).toMatch(/files +1 written/);
  expect(await cli.json("copy", "in", "out/")).toMatchObject({
    status: 2,
    report: { error: expect.stringMatching(/--skip/) },
  });
  const { report } = await cli.json("copy", "in", "out/", "--skip");
  expect(report).toMatchObject({ filesWritten: 0, filesSkipped: 1 });
  expect((await cli.json("files", report.runId)).report).toMatchObject([{ outcome: "skipped", md5: md5("a") }]);

  const job = cli.jobFile({ source: { link: "in/" }, destination: { link: "out/" } });
  expect((await cli.json("verify", job)).status).toBe(0);
  cli.write("out/sub/a.txt", "b");
  expect((await cli.json("verify", job)).status).toBe(1);
});

test("a late design does not take the run's own files for duplicates", async () => {
  const [from, to, rig] = [await folder({ "in/f": "f" }), await folder({ "out/other": "o" }), new Rig()];
  const ref = await rig.start(copyJob(from, to, { destination: { duplicates: "abandon" } }));
  const thaw = await frozenAt(/^stat .*out\/f$/, () => rig.advance(ref));
  await rig.stage(ref);
  await thaw();
  expect(await rig.finish(ref)).toMatchObject({ status: "succeeded", filesWritten: 1 });
});
