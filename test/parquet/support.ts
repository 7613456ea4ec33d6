import fc from "fast-check";
import { expect } from "vitest";
import { FerrylineError } from "../../lib/contracts/errors.ts";
import type { Reject } from "../../lib/contracts/rows.ts";
import type { Column } from "../../lib/contracts/schema.ts";
import type { InputFile, Range } from "../../lib/formats/format.ts";
import { parquetFormat } from "../../lib/formats/parquet/format.ts";
import type { Reading, Writing } from "../../lib/job/format-schema.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { collect, memoryFile, rowsOf, streamOf, type Row } from "../files/harness.ts";

export function parquetFile(bytes: Buffer): InputFile {
  return { ...memoryFile(bytes), place: "a.parquet" };
}

type MakeFormat = typeof parquetFormat;

export const readerFor =
  (make: MakeFormat) =>
  async (bytes: Buffer, { range, reading }: { range?: Range; reading?: Reading } = {}) => {
    const format = make({ reading });
    const reader = await format.open({ ...memoryFile(bytes), place: `a${format.extension}` });
    const rejects: Reject[] = [];
    const reject = async (rejected: Reject) => void rejects.push(rejected);
    const pieces = await collect(
      reader.read(range ?? { start: 0, end: reader.extent }, { stepBytes: Infinity, reject }),
    );
    return { reader, columns: reader.columns, rows: pieces.flatMap(({ batch }) => rowsOf(batch)), rejects };
  };

export const writerFor =
  (make: MakeFormat) =>
  async (columns: Column[], rows: Row[], writing: Writing = {}, batchRows = 1000) => {
    const batches = Array.from({ length: Math.ceil(rows.length / batchRows) }, (_, index) =>
      batchOf(rows.slice(index * batchRows, (index + 1) * batchRows), columns.length),
    );
    const rejects: Reject[] = [];
    const reject = async (rejected: Reject) => void rejects.push(rejected);
    const chunks = await collect(make({ writing }).encode(columns, streamOf(...batches), { reject }));
    return { bytes: Buffer.concat(chunks), rejects };
  };

export const readParquet = readerFor(parquetFormat);
export const writeParquet = writerFor(parquetFormat);

/** Our rows and pyarrow's, with each value in one spelling. */
export function comparable(rows: unknown[][], columns: Column[], by: "us" | "pyarrow"): unknown[][] {
  const spell = (value: unknown, { type }: Column): unknown => {
    if (value === null) return null;
    const text = String(value);
    if (type.kind === "json") return typeof value === "string" ? JSON.parse(text) : value;
    if (type.kind === "float") {
      const number = Number(by === "us" ? text : text.replace("inf", "Infinity"));
      return type.bits === 32 ? Math.fround(number) : number;
    }
    if (!["time", "timestamp", "instant"].includes(type.kind) || by === "us") return text;
    return text
      .replace(/(\.\d*?)0*(Z?)$/, "$1$2")
      .replace(/\.(Z?)$/, "$1")
      .replace("Z", "+00");
  };
  return rows.map((row) => row.map((value, index) => spell(value, columns[index]!)));
}

/** Changes a few bytes of the files, again and again. Each read must give rows, or an error that begins as `named`. */
export async function expectDamageExplained(
  files: Buffer[],
  read: (bytes: Buffer) => Promise<unknown>,
  named: RegExp,
  numRuns: number,
) {
  const change = fc.tuple(fc.noBias(fc.nat()), fc.oneof(fc.constantFrom(0, 0x7f, 0x80, 0xff), fc.nat(255)));
  let failures = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.array(change, { minLength: 1, maxLength: 4 }),
    async (file, changes) => {
      const bytes = Buffer.from(file);
      for (const [at, value] of changes) bytes[at % bytes.length] = value;
      await read(bytes).catch((error) => {
        failures++;
        expect(error).toBeInstanceOf(FerrylineError);
        expect(error.message).toMatch(named);
      });
    },
  );
  await fc.assert(property, { seed: 1, numRuns });
  expect(failures).toBeGreaterThan(100);
}
