import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { UploadLost } from "../../lib/connectors/files/store-errors.ts";
import type { FileStore, StagedFile } from "../../lib/contracts/file-store.ts";
import { serverStores } from "../support/server-stores.ts";
import { collect, contentsOf, putAll, stores, streamOf, throughJson } from "./harness.ts";

async function stage(store: FileStore, path: string, ...chunks: (string | Buffer)[]) {
  const upload = throughJson(await store.begin(path));
  return throughJson(await store.stage(upload, streamOf(...chunks.map((chunk) => Buffer.from(chunk)))));
}

describe.each([...stores, ...serverStores])("the %s store", (_, create) => {
  test("treats what is missing as empty", async () => {
    const { store } = await create();
    expect(await store.get("no/file")).toBeUndefined();
    expect(await store.stat("no/file")).toBeUndefined();
    expect(await collect(store.list("no/"))).toEqual([]);
    await expect(store.remove(["no/file"])).resolves.toBeUndefined();
  });

  test("keeps, lists and removes awkward names", async () => {
    const { store } = await create();
    const names = ["a b", "a+b", "a%20b", "d/e/f", "h#1?x", "naïve", "<&>'", ".hidden"].map((name) => `in/${name}`);
    const files = { ...Object.fromEntries(names.map((name) => [name, name])), "in/empty": "" };
    await putAll(store, { ...files, "inside/other": "x" });

    const listed = await collect(store.list("in/"));
    expect(listed.map(({ path }) => path).sort()).toEqual(Object.keys(files).sort());
    for (const file of listed) expect(await store.stat(file.path)).toMatchObject(file);
    expect(await store.stat("in")).toBeUndefined();
    expect(await contentsOf(store)).toMatchObject(files);

    await store.remove(Object.keys(files));
    expect(await contentsOf(store)).toEqual({ "inside/other": "x" });
  });

  test("lists and removes more than one page of files", async () => {
    const { store, pageSize = 1000 } = await create();
    const paths = Array.from({ length: pageSize + 10 }, (_, index) => `many/${index}`);
    for (let first = 0; first < paths.length; first += 10) {
      await Promise.all(paths.slice(first, first + 10).map((path) => store.put(path, Buffer.from("x"), "replace")));
    }
    expect(await collect(store.list("many/"))).toHaveLength(paths.length);
    await store.remove(paths);
    expect(await collect(store.list("many/"))).toEqual([]);
  });

  test("lists in the order of UTF-8 bytes, from any path on", async () => {
    const { store } = await create();
    const paths = ["a b", "a-b/c", "a.b", "a/b", "a/c/d", "a0", "b", "\uff5e", "\u{1f600}"].map((name) => `in/${name}`);
    await putAll(store, Object.fromEntries(paths.toReversed().map((path) => [path, "x"])));
    const after = async (path?: string) => (await collect(store.list("in/", { after: path }))).map(({ path }) => path);
    expect(await after()).toEqual(paths);
    for (const [index, path] of paths.entries()) expect(await after(path)).toEqual(paths.slice(index + 1));
    expect(await after("in/a/bb")).toEqual(paths.slice(4));

    const pruned = await collect(store.list("in/", { enters: (folder) => folder !== "in/a/" }));
    const outside = (path: string) => !path.startsWith("in/a/");
    expect(pruned.map(({ path }) => path).filter(outside)).toEqual(paths.filter(outside));
    expect(Math.abs(pruned[0]!.modified! - Date.now())).toBeLessThan(120_000);
  });

  test("replaces only the version that it was told to", async () => {
    const { store, leftovers } = await create();
    await putAll(store, { f: "1" });
    const first = { replacing: (await store.stat("f"))!.version };
    expect(await store.commit(await stage(store, "f", "22"), first)).toBe(true);
    const late = await stage(store, "f", "333");
    expect(await store.commit(late, first)).toBe(false);
    await store.abort(late);
    expect(await store.put("f", Buffer.from("4444"), first)).toBe(false);
    expect(await contentsOf(store)).toEqual({ f: "22" });
    expect(await store.put("f", Buffer.from("55555"), { replacing: (await store.stat("f"))!.version })).toBe(true);
    expect(await contentsOf(store)).toEqual({ f: "55555" });
    expect(await leftovers()).toEqual([]);
  });

  test("goes on with an upload, whatever a failed or late call wrote", async ({ skip }) => {
    const { store, leftovers } = await create();
    if (!store.traits.resumesUploads) skip();
    const partBytes = 5 * 2 ** 20;
    const [a, b, c] = [randomBytes(partBytes), randomBytes(partBytes), Buffer.from("end")];
    const upload = await store.begin("out/f", { owner: "run-1" });
    const goOn = async (after: StagedFile | undefined, data: AsyncIterable<Buffer>) =>
      throughJson(await store.stage(upload, data, { partBytes, after }));
    async function* failing() {
      yield b;
      throw new Error("cut");
    }
    const first = await goOn(undefined, streamOf(a));
    await expect(goOn(first, failing())).rejects.toThrow("cut");
    const whole = await goOn(await goOn(first, streamOf(b)), streamOf(c));
    await goOn(first, streamOf(b));
    expect(whole.size).toBe(2 * partBytes + 3);
    expect(await store.commit(whole, "if-absent")).toBe(true);
    expect((await store.get("out/f"))!.equals(Buffer.concat([a, b, c]))).toBe(true);
    await expect(goOn(first, streamOf(b))).rejects.toBeInstanceOf(UploadLost);
    expect(await leftovers()).toEqual([]);
  });

  test("has its server check what is written, or else reads an upload back", async () => {
    const { store } = await create();
    if (store.traits.checksWrites) {
      await expect(store.put("f", Buffer.from("x"), "replace", { md5: "0".repeat(32) })).rejects.toThrow();
    } else {
      const staged = await stage(store, "f", "0123456789");
      expect(String(Buffer.concat(await collect(store.readStaged!(staged, 4))))).toBe("456789");
    }
    expect(await contentsOf(store)).toEqual({});
  });

  test("sweeps up one owner's temporary files", async ({ skip }) => {
    const { store, leftovers } = await create();
    if (!store.sweep) return skip();
    const upload = async (owner: string) =>
      store.stage(await store.begin("out/a/f", { owner }), streamOf(Buffer.from(owner)));
    const [, kept] = [await upload("run-1"), await upload("run-12")];
    await store.sweep("out/", "run-1");
    expect(await leftovers()).toHaveLength(1);
    await store.commit(kept, "if-absent");
    expect(await contentsOf(store)).toEqual({ "out/a/f": "run-12" });
  });

  test("objects to a path that it cannot hold", async () => {
    const { store } = await create();
    expect(store.objectionTo("a b/naïve#1?.x")).toBeUndefined();
    expect(store.objectionTo("x".repeat(9000))).toMatch(/bytes/);
  });

  test("gives a folder an address that prefixes its files'", async () => {
    const { store } = await create();
    const folder = await store.address("a/b/");
    expect(folder).toMatch(/a\/b\/$/);
    expect(await store.address("a/b/c d.csv")).toBe(`${folder}c d.csv`);
  });

  test("lets exactly one of many racing writers create a file", async ({ skip }) => {
    const { store, leftovers, hasRacyCommits } = await create();
    skip(hasRacyCommits === true, "the protocol has no rename that refuses to overwrite");
    const won = await Promise.all([..."abcdefgh"].map((text) => store.put("x/claim", Buffer.from(text), "if-absent")));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(String(await store.get("x/claim"))).toBe("abcdefgh"[won.indexOf(true)]);
    expect(await leftovers()).toEqual([]);
  });

  test("reads ranges of one version only", async () => {
    const { store } = await create();
    await putAll(store, { f: "0123456789" });
    const { version } = (await store.stat("f"))!;
    const read = async (start: number, end: number) =>
      String(Buffer.concat(await collect(store.read("f", { version, start, end }))));
    expect([await read(0, 10), await read(3, 5), await read(4, 4)]).toEqual(["0123456789", "34", ""]);
    await expect(read(5, 11)).rejects.toMatchObject({ kind: "redo" });

    await putAll(store, { f: "9876543210" });
    await expect(read(0, 10)).rejects.toMatchObject({ kind: "redo" });
    await expect(read(0, 0)).rejects.toMatchObject({ kind: "redo" });
    await store.remove(["f"]);
    await expect(read(0, 10)).rejects.toMatchObject({ kind: "redo" });
  });

  test.each(["replace", "if-absent"] as const)("shows an upload only on commit, however often (%s)", async (mode) => {
    const { store, leftovers } = await create();
    const staged = await stage(store, "out/f", "ab", "", "c");
    expect(staged.size).toBe(3);
    expect(await contentsOf(store)).toEqual({});

    expect(await Promise.all([1, 2, 3].map(() => store.commit(staged, mode)))).toEqual([true, true, true]);
    expect(await store.commit(staged, mode)).toBe(true);
    await store.abort(staged);
    expect(await contentsOf(store)).toEqual({ "out/f": "abc" });
    expect(await leftovers()).toEqual([]);
  });

  test("tells its own file from someone else's with the same bytes", async () => {
    const { store, leftovers, hasCoarseVersions } = await create();
    const first = await stage(store, "f", "same");
    if (hasCoarseVersions) await sleep(1050);
    const second = await stage(store, "f", "same");
    expect(await store.commit(first, "if-absent")).toBe(true);
    expect(await store.commit(second, "if-absent")).toBe(false);
    await store.abort(second);
    expect(await store.commit(second, "if-absent")).toBe(false);
    expect(await leftovers()).toEqual([]);
  });

  test("does not let a late commit undo a newer one", async () => {
    const { store } = await create();
    const old = await stage(store, "f", "old");
    await store.commit(old, "replace");
    await store.commit(await stage(store, "f", "newer"), "replace");
    await expect(store.commit(old, "replace")).rejects.toMatchObject({ kind: "refused" });
    expect(await contentsOf(store)).toEqual({ f: "newer" });
  });

  test("stages an empty file, and one of many parts", async () => {
    const { store } = await create();
    await store.commit(await stage(store, "empty"), "replace");
    expect(await store.stat("empty")).toMatchObject({ size: 0 });

    const chunks = Array.from({ length: 9 }, () => randomBytes(7_000_001));
    await store.commit(await stage(store, "big", ...chunks), "replace");
    const { version, size } = (await store.stat("big"))!;
    const read = await collect(store.read("big", { version, start: 0, end: size }));
    expect(Buffer.concat(read).equals(Buffer.concat(chunks))).toBe(true);
  });

  test("passes on the failure of the data, and leaves nothing once aborted", async () => {
    const { store, leftovers } = await create();
    const broken = new Error("the source broke");
    async function* data() {
      yield randomBytes(9_000_000);
      throw broken;
    }
    const upload = await store.begin("out/f");
    await expect(store.stage(upload, data())).rejects.toBe(broken);
    await store.abort(upload);
    await store.abort(upload);
    expect(await leftovers()).toEqual([]);
    expect(await contentsOf(store)).toEqual({});
  });

  test("cannot commit what was aborted", async () => {
    const { store, leftovers } = await create();
    const staged = await stage(store, "f", "x");
    expect(await leftovers()).toHaveLength(1);
    await store.abort(staged);
    await expect(store.commit(staged, "replace")).rejects.toMatchObject({ kind: "refused" });
  });

  test("interrupts a read when it is closed", async () => {
    const { store } = await create();
    await putAll(store, { f: randomBytes(20_000_000) });
    const { version, size } = (await store.stat("f"))!;
    const reading = async () => {
      for await (const chunk of store.read("f", { version, start: 0, end: size })) if (chunk.length > 0) store.close();
    };
    await expect(reading()).rejects.toMatchObject({ kind: "transient" });
  });
});
