import { describe, expect, test } from "vitest";
import type { SplitDetail } from "../../lib/connectors/files/splits.ts";
import type { Batch, Reject } from "../../lib/contracts/rows.ts";
import {
  collect,
  failure,
  localStore,
  putAll,
  readSource,
  rowsOf,
  sizing,
  sourceOf,
  stores,
  throughJson,
} from "./harness.ts";

const numbered = (from: number, count: number, record: (id: number) => string) =>
  `id,s\n${Array.from({ length: count }, (_, index) => `${record(from + index)}\n`).join("")}`;
const plain = (id: number) => `${id},row`;
const reject = async ({ reason }: Reject) => expect.unreachable(reason);

describe.each(stores)("a source on the %s store", (_, create) => {
  test("describes a file as one table of text", async () => {
    const { store } = await create();
    await putAll(store, { "in/my.orders.csv": "id,s\n" });
    const { table, splits, rows } = await readSource(sourceOf(store, "in/my.orders.csv"));
    expect(table).toMatchObject({
      name: "my.orders",
      key: [],
      pinned: true,
      address: await store.address("in/my.orders.csv"),
    });
    expect(table.columns).toMatchObject(["id", "s"].map((name) => ({ name, type: { kind: "text" }, nullable: true })));
    expect([splits.length, rows]).toEqual([1, []]);
  });

  test("reads a folder in order, matching each file's columns by name", async () => {
    const { store } = await create();
    await putAll(store, {
      "in/b/2.csv": '\ufeff"s";"id"\r\nb;2\r\n',
      "in/a.csv": "id,s\n1,a\n",
      "in/c.csv": "id,s\n3,c",
      "in/_SUCCESS": "",
      "in/.draft.csv": "id,s\n9,z\n",
    });
    const { table, splits, rows } = await readSource(sourceOf(store, "in/"));
    expect(rows).toEqual([
      ["1", "a"],
      ["2", "b"],
      ["3", "c"],
    ]);
    expect(table).toMatchObject({ name: "in", notes: [expect.stringContaining(".draft.csv")] });
    expect(splits).toHaveLength(1);
  });

  test("refuses by name what it cannot read", async () => {
    const { store } = await create();
    await putAll(store, { "in/a.csv": "id,s\n", "in/b.csv": "x,y\n", "zero.csv": "" });
    const refusal = (path: string, cause: RegExp, files?: string[]) =>
      expect(sourceOf(store, path, files).describe()).rejects.toMatchObject(failure("refused", cause));
    await refusal("in/", /b\.csv shares no name/);
    await refusal("in/", /No file that matches \*\.tsv/, ["*.tsv"]);
    await refusal("none/", /No file was found/);
    await refusal("none.csv", /none\.csv does not exist/);
    await refusal("in", /is a folder/);
    await refusal("zero.csv", /no header/);
  });

  test("needs no redo for quoted line breaks that look like records", async () => {
    const { store } = await create();
    await putAll(store, { "a.csv": numbered(1, 200_000, (id) => `${id},"top\n0,decoy\nend"`) });
    const { splits, rows } = await readSource(sourceOf(store, "a.csv"), sizing(100_003));
    expect(splits.length).toBeGreaterThan(40);
    expect(rows).toHaveLength(200_000);
    expect(rows.every(([id, s], index) => Number(id) === index + 1 && s === "top\n0,decoy\nend")).toBe(true);
  });

  test("asks for a redo when a file changes after the plan", async () => {
    const { store } = await create();
    await putAll(store, { "a.csv": "id,s\n1,a\n" });
    const source = sourceOf(store, "a.csv");
    const { table, splits } = await readSource(source);
    await putAll(store, { "a.csv": "id,s\n1,b\n" });
    await expect(collect(source.read(table, splits[0]!, { reject }))).rejects.toMatchObject({ kind: "redo" });
  });
});

async function folderOf(files: Record<string, string>, wildcards?: string[]) {
  const { store } = localStore();
  await putAll(store, files);
  return sourceOf(store, "", wildcards);
}

const mixedSizes = {
  "a.csv": numbered(1, 2, plain),
  "b.csv": numbered(3, 2, plain),
  "c.csv": `${numbered(5, 40, plain)}\n\n`,
  "d.csv": numbered(45, 1, plain),
  "e.csv": "id,s\n",
};

test("wildcards choose files by name or by path", async () => {
  const files = { "a.csv": "id\n1\n", "x/b.csv": "id\n2\n", "x/old.csv": "id\n3\n", "notes.txt": "id\n4\n" };
  const ids = async (...wildcards: string[]) => (await readSource(await folderOf(files, wildcards))).rows.join();
  expect([await ids("*.csv"), await ids("x/*"), await ids("*.csv", "!old*"), await ids("!*.csv")]).toEqual([
    "1,2,3",
    "2,3",
    "1,2",
    "4",
  ]);
});

test("small files are packed and big ones cut, unless one split is asked for", async () => {
  const source = await folderOf(mixedSizes);
  const { splits, rows } = await readSource(source, sizing(100));
  const files = splits.map(({ detail }) => (detail as SplitDetail).ranges.map(({ path }) => path[0]).join(""));
  expect(files).toEqual(["ab", "c", "c", "c", "de"]);
  expect(rows.map(([id]) => Number(id))).toEqual(Array.from({ length: 45 }, (_, index) => index + 1));
  expect(await readSource(source, { ...sizing(100), single: true })).toMatchObject({ rows, splits: { length: 1 } });
});

test("planning goes on from any position", async () => {
  const source = await folderOf(mixedSizes);
  const [table] = await source.describe();
  const pieces = await collect(source.splits(table!, sizing(40), {}));
  expect(pieces.at(-1)!.next).toBeUndefined();
  for (const [index, { next }] of pieces.slice(0, -1).entries()) {
    expect(await collect(source.splits(table!, sizing(40), { from: throughJson(next) }))).toEqual(
      pieces.slice(index + 1),
    );
  }
});

test("reading goes on from any position", async () => {
  const source = await folderOf(mixedSizes);
  const { table, splits } = await readSource(source, sizing(1000, 20));
  const rowsIn = (pieces: { data: unknown }[]) => pieces.flatMap(({ data }) => rowsOf(data as Batch));
  const pieces = await collect(source.read(table, splits[0]!, { reject }));
  expect(pieces.length).toBeGreaterThan(12);
  expect(pieces.at(-1)!.next).toBeUndefined();
  for (const [index, { next }] of pieces.slice(0, -1).entries()) {
    const rest = await collect(source.read(table, splits[0]!, { reject, from: throughJson(next) }));
    expect(rowsIn(rest)).toEqual(rowsIn(pieces.slice(index + 1)));
  }
});

test.each(["\n", "\r\n", "\r"])("a reject is located by its physical line (%j)", async (lineBreak) => {
  const content = ["sep=,", "id,s", '1,"two', 'lines"', "", ...Array(20).fill("2,b"), "bad", "3,c"].join(lineBreak);
  const { rejects } = await readSource(await folderOf({ "a.csv": content }), sizing(30));
  expect(rejects).toMatchObject([
    { row: "bad", line: 26, origin: { file: expect.stringMatching(/^file:\/\/\/.*\/a\.csv$/) } },
  ]);
});

test("a boundary that was guessed inside a huge field is found out from both sides", async () => {
  const field = "0,decoy\n".repeat(50_000);
  const source = await folderOf({ "a.csv": `id,s\n1,"${field}"\n2,b\n` });
  const table = (await source.describe())[0]!;
  const splits = (await collect(source.splits(table, sizing(150_000), {}))).map(({ data }) => data);
  const redo = { kind: "redo-in-sequence" };
  await expect(collect(source.read(table, splits[0]!, { reject }))).rejects.toMatchObject(redo);
  const offset = (splits[1]!.detail as SplitDetail).ranges[0]!.start;
  await expect(source.locate(table, { file: `${table.address}a.csv`, offset })).rejects.toMatchObject(redo);
  expect((await readSource(source, { ...sizing(150_000), single: true })).rows).toEqual([
    ["1", field],
    ["2", "b"],
  ]);
});

test("no boundary is made where none is near", async () => {
  const { splits, rows } = await readSource(
    await folderOf({ "a.csv": `id,s\n1,${"x".repeat(3_000_000)}\n` }),
    sizing(50),
  );
  expect([splits.length, rows.length]).toEqual([1, 1]);
});
