import { ensure } from "../columnar/errors.ts";
import { jsonKey, jsonSpeller } from "../columnar/json-values.ts";
import { textVector, type Vector } from "../columnar/vector.ts";
import { isNested, type Field } from "./fields.ts";
import { BitRuns, ByteRuns } from "./read-runs.ts";
import { readLengths, valueReader, type Streams, type ValueReader, type Values } from "./read-values.ts";
import { STREAM } from "./specification.ts";

/** What a nested value is taken to cost before it is read. */
const BYTES_PER_PART = 16;

/** Throws once the batch in the making has grown past its limit. */
export type Spend = (bytes: number) => void;

/** Goes through one field of a stripe: `load` some rows, then `take` them in as many pieces as their size calls for. */
export class Cursor {
  readonly #nulls: BitRuns | undefined;
  readonly #read: ValueReader;
  #present: Uint8Array | undefined;
  #values!: Values;
  #row = 0;
  #value = 0;

  constructor(field: Field, streamsOf: (field: Field) => Streams, spend: Spend) {
    const streams = streamsOf(field);
    this.#nulls = streams.has(STREAM.present) ? new BitRuns(streams.input(STREAM.present)) : undefined;
    const children = field.children.map((child) => jsonReader(child, new Cursor(child, streamsOf, spend), spend));
    this.#read = isNested(field) ? nestedReader(field, streams, children) : valueReader(field, streams);
  }

  /** Adds what each row will take to `sizes`. */
  async load(sizes: Float64Array): Promise<void> {
    const present = (this.#present = await this.#nulls?.read(sizes.length));
    this.#values = await this.#read(present ? ones(present) : sizes.length);
    this.#row = this.#value = 0;
    const own = this.#values.sizes;
    if (!own) return;
    for (let row = 0, value = 0; row < sizes.length; row++) if (!present || present[row]) sizes[row]! += own[value++]!;
  }

  async take(rowCount: number, misfit: (row: number, reason: string) => void): Promise<Vector> {
    const present = this.#present?.subarray(this.#row, (this.#row += rowCount));
    const first = this.#value;
    const vector = await this.#values.take(first, (this.#value += present ? ones(present) : rowCount));
    const { misfits } = this.#values;
    for (let row = 0, value = first; misfits?.size && row < rowCount; row++) {
      const reason = (!present || present[row]) && misfits.get(value++);
      if (reason) misfit(row, reason);
    }
    return { ...vector, present };
  }
}

function ones(bits: Uint8Array): number {
  let count = 0;
  for (let bit = 0; bit < bits.length; bit++) count += bits[bit]!;
  return count;
}

/** Undefined for a value that has no JSON. */
type JsonReader = (count: number) => Promise<(string | undefined)[]>;

function jsonReader(field: Field, cursor: Cursor, spend: Spend): JsonReader {
  const isJson = isNested(field) || (field.kind === "decimal" && field.shape.kind === "text");
  const spell = isJson ? textsOf : jsonSpeller(field.shape);
  return async (count) => {
    spend(count * (field.name.length + BYTES_PER_PART));
    const sizes = new Float64Array(count);
    await cursor.load(sizes);
    if (!isNested(field)) spend(sizes.reduce((sum, size) => sum + size, 0));
    const misfits = new Set<number>();
    const vector = await cursor.take(count, (row) => misfits.add(row));
    const values = spell(vector).values();
    return Array.from({ length: count }, (_, row) => {
      const json = vector.present?.[row] === 0 ? "null" : values.next().value;
      return misfits.has(row) ? undefined : json;
    });
  };
}

function textsOf({ count, bytes, starts, ends }: Vector): string[] {
  return Array.from({ length: count }, (_, value) => bytes.toString("utf8", starts![value], ends![value]));
}

function joined(open: string, parts: (string | undefined)[], close: string): string | undefined {
  return parts.includes(undefined) ? undefined : open + parts.join(",") + close;
}

function member(key: string | undefined, json: string | undefined): string | undefined {
  return key === undefined || json === undefined ? undefined : `${key}:${json}`;
}

function nestedReader(field: Field, streams: Streams, children: JsonReader[]): ValueReader {
  const readAll = async (counts: (child: number) => number): Promise<(string | undefined)[][]> => {
    const parts = [];
    for (const [index, read] of children.entries()) parts.push(await read(counts(index)));
    return parts;
  };

  if (field.kind === "struct") {
    const keys = field.children.map(({ name }) => JSON.stringify(name));
    return (count) =>
      jsonValues(new Int32Array(count).fill(keys.length * BYTES_PER_PART), async (from, to) => {
        const parts = await readAll(() => to - from);
        const members = (value: number): (string | undefined)[] =>
          keys.map((key, child) => member(key, parts[child]![value]));
        return Array.from({ length: to - from }, (_, value) => joined("{", members(value), "}"));
      });
  }
  if (field.kind === "union") {
    const runs = new ByteRuns(streams.input(STREAM.data));
    return async (count) => {
      const allTags = await runs.read(count);
      ensure(
        allTags.every((tag) => tag < children.length),
        "a union has an unknown tag",
      );
      return jsonValues(undefined, async (from, to) => {
        const tags = [...allTags.subarray(from, to)];
        const parts = (await readAll((child) => tags.filter((tag) => tag === child).length)).map((part) =>
          part.values(),
        );
        return tags.map((tag) => joined("{", [`"tag":${tag}`, member('"value"', parts[tag]!.next().value)], "}"));
      });
    };
  }
  const runs = streams.integers(STREAM.length, false);
  return async (count) => {
    const allLengths = await readLengths(runs, count);
    const sizes = allLengths.map((length) => Math.min(length * BYTES_PER_PART, 2 ** 30));
    return jsonValues(sizes, async (from, to) => {
      const lengths = [...allLengths.subarray(from, to)];
      const [first, second] = await readAll(() => lengths.reduce((sum, length) => sum + length, 0));
      const items = second ? first!.map((key, item) => member(key && jsonKey(key), second[item])) : first!;
      let at = 0;
      return lengths.map((length) => joined(second ? "{" : "[", items.slice(at, (at += length)), second ? "}" : "]"));
    });
  };
}

function jsonValues(
  sizes: Int32Array | undefined,
  build: (from: number, to: number) => Promise<(string | undefined)[]>,
): Promise<Values> {
  const misfits = new Map<number, string>();
  const take = async (from: number, to: number): Promise<Vector> => {
    const values = await build(from, to);
    for (const [index, json] of values.entries()) {
      if (json === undefined) misfits.set(from + index, "it holds invalid UTF-8, or an impossible time or number");
    }
    return textVector(values.map((json) => json ?? ""));
  };
  return Promise.resolve({ sizes, misfits, take });
}
