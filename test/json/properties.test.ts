import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Column } from "../../lib/contracts/schema.ts";
import { linesOf, readJson, writeJson } from "./support.ts";

const SEED = 20270104;
const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(...'"\\/\n\r\t\0{}[],:u é') }));
const key = fc.oneof(fc.constantFrom("a", "ab", "abc", "abcd", "abcde", "", "é"), text);
const record = fc.dictionary(key, fc.oneof(text, fc.jsonValue({ maxDepth: 3 })), { maxKeys: 6 });
const records = fc.array(record, { minLength: 1, maxLength: 8 });
const stepBytes = fc.constantFrom(1, 5, 64, Infinity);
const asDocuments = { isDocument: () => true };

const layouts: ((values: object[], indent: number) => [string, { node?: string }])[] = [
  (values) => [linesOf(values), {}],
  (values, indent) => [values.map((value) => JSON.stringify(value, null, indent)).join(" "), {}],
  (values, indent) => [JSON.stringify(values, null, indent), {}],
  (values, indent) => [JSON.stringify({ x: values, a: { b: values, y: values } }, null, indent), { node: "a.b" }],
];

function parsed(rows: Record<string, string>[]): string {
  return sortedText(
    rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, JSON.parse(cell)]))),
  );
}

function sortedText(values: object[]): string {
  return JSON.stringify(values.map((value) => Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))));
}

test("every layout gives the values that JSON.parse does", async () => {
  const inputs = [records, fc.constantFrom(...layouts), fc.nat(2), fc.boolean(), stepBytes] as const;
  const property = fc.asyncProperty(...inputs, async (values, layout, indent, escapes, stepBytes) => {
    const [plain, options] = layout(values, indent);
    const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const content = escapes ? plain.replace(/[\x7f-\uffff]/g, escape) : plain;
    expect(parsed((await readJson(content, options, { stepBytes, ...asDocuments })).rows)).toBe(sortedText(values));

    const { rows } = await readJson(content, options, { stepBytes });
    for (const [index, value] of values.entries()) {
      const row = new Map(Object.entries(rows[index]!));
      for (const [name, member] of Object.entries(value)) {
        if (member === null || typeof member === "string") expect(row.get(name)).toBe(member ?? undefined);
        else expect(JSON.stringify(JSON.parse(row.get(name)!))).toBe(JSON.stringify(member));
      }
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 250 });
});

const noise = fc.oneof(fc.constantFrom(...Buffer.from('"\\{}[],:.-+eE0u \n\t\0')), fc.nat(255));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(noise, { maxLength: 2 })), {
  minLength: 1,
  maxLength: 3,
});

function damaged(content: string, changes: [number, number, number[]][]): Buffer {
  const bytes = [...Buffer.from(content)];
  for (const [at, removed, added] of changes) bytes.splice(at % (bytes.length + 1), removed, ...added);
  return Buffer.from(bytes);
}

function oracle(bytes: Buffer): unknown {
  try {
    return isUtf8(bytes) ? JSON.parse(bytes.toString()) : undefined;
  } catch {
    return undefined;
  }
}

const isRecord = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

test("a damaged array loads cleanly only where JSON.parse reads it, and then with its values", async () => {
  const start = `[${'{"pad":0},'.repeat(30)}`;
  let accepted = 0;
  const property = fc.asyncProperty(records, edits, stepBytes, async (values, changes, stepBytes) => {
    const content = Buffer.concat([Buffer.from(start), damaged(JSON.stringify(values).slice(1), changes)]);
    const { rows, rejects, error } = await readJson(content, { duplicateKeys: "last" }, { stepBytes, ...asDocuments });
    const expected = oracle(content) as object[] | undefined;
    if (expected?.every(isRecord) && !rejects.some(({ reason }) => reason.includes("surrogate"))) {
      expect([parsed(rows), error]).toEqual([sortedText(expected), undefined]);
      accepted++;
    } else expect(error ?? rejects[0]).toBeDefined();
  });
  await fc.assert(property, { seed: SEED, numRuns: 1500 });
  expect(accepted).toBeGreaterThan(100);
});

test("damaged lines cost no other line, and the size of the steps changes nothing", async () => {
  const clean = '{"pad":0}\n'.repeat(30);
  const property = fc.asyncProperty(
    records,
    edits,
    fc.integer({ min: 1, max: 40 }),
    async (values, changes, stepBytes) => {
      const middle = damaged(linesOf(values), changes);
      const content = Buffer.concat([Buffer.from(clean), middle, Buffer.from(`\n${clean}`)]);
      const options = { layout: "lines", duplicateKeys: "last" } as const;
      const whole = { ...(await readJson(content, options, asDocuments)), stops: expect.any(Array) };
      expect(await readJson(content, options, { stepBytes, ...asDocuments })).toMatchObject(whole);
      expect(whole.error).toBeUndefined();

      const loaded = whole.rows.map((row) => parsed([row]));
      const lines = content.toString("latin1").split("\n");
      const valid = lines.map((line) => oracle(Buffer.from(line, "latin1"))).filter(isRecord) as object[];
      for (const value of valid) expect(loaded).toContain(sortedText([value]));
      expect(loaded.length + whole.rejects.length).toBeGreaterThanOrEqual(
        lines.filter((line) => /[!-+]/.test(line)).length,
      );
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 600 });
});

test("text is written as JSON.stringify writes it", async () => {
  const rows = fc.array(fc.tuple(fc.option(text), fc.option(text)), { maxLength: 10 });
  const property = fc.asyncProperty(text, rows, async (name, values) => {
    const columns = [`x${name}`, "y"].map((name): Column => ({ name, type: { kind: "text" }, nullable: true }));
    expect((await writeJson(columns, values)).text).toBe(linesOf(values.map(([x, y]) => ({ [`x${name}`]: x, y }))));
  });
  await fc.assert(property, { seed: SEED, numRuns: 250 });
});
