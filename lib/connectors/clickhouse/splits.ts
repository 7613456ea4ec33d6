import type { Piece, Sizing, Split } from "../../contracts/source.ts";
import type { Client } from "./client.ts";
import type { ClickHouseTable, CutKey } from "./describe.ts";
import { text } from "./syntax.ts";
import { parseType } from "./types.ts";

/** Enough for steps to come out within about a quarter of their size. */
const SAMPLES_PER_STEP = 16;

/** One SQL literal for each part of the key; null where the range is open. */
type Bound = string[] | null;

/** Step n is the rows from `bounds[n]` up to `bounds[n + 1]`. */
export type SplitDetail = { bounds: Bound[] } | "whole" | "nulls";

export function cutOf({ detail, estimatedBytes }: ClickHouseTable, sizing: Sizing): CutKey | undefined {
  return sizing.single || estimatedBytes <= sizing.stepBytes ? undefined : detail.cut;
}

/** How to print a part so that nothing is lost, and how to write that back. */
function spelling({ sql, declaration }: CutKey["parts"][number]): {
  printed: string;
  literal: (value: string) => string;
} {
  const { name, parameters } = parseType(declaration);
  if (name === "String") return { printed: `hex(${sql})`, literal: (value) => `unhex(${text(value)})` };
  if (name === "DateTime") return { printed: `toUInt32(${sql})`, literal: (value) => `toDateTime(${value})` };
  if (name === "DateTime64") {
    return {
      printed: `toString(${sql}, 'UTC')`,
      literal: (value) => `toDateTime64(${text(value)}, ${parameters[0]}, 'UTC')`,
    };
  }
  const type = parameters.length > 0 ? `${name}(${parameters.join(", ")})` : name;
  return { printed: `toString(${sql})`, literal: (value) => `CAST(${text(value)}, ${text(type)})` };
}

/** Spelt out, since a comparison of tuples would not use the index. */
function comparison({ parts }: CutKey, operator: "<" | ">" | ">=", bound: string[]): string {
  return parts.reduceRight((rest, { sql }, index) => {
    const value = bound[index]!;
    return rest
      ? `((${sql}) ${operator[0]} ${value} OR ((${sql}) = ${value} AND ${rest}))`
      : `(${sql}) ${operator} ${value}`;
  }, "");
}

const isNullable = ({ parts }: CutKey): boolean => parseType(parts[0]!.declaration).nullable;

/** What follows `FROM` in each step of a split. */
export function stepsOf({ detail: { from, where, cut } }: ClickHouseTable, split: SplitDetail): string[] {
  const filtered = (...conditions: (string | false | null)[]): string => {
    const all = [where, ...conditions].filter(Boolean);
    return all.length > 0 ? `${from} WHERE ${all.join(" AND ")}` : from;
  };
  if (split === "whole") return [filtered()];
  const { sql } = cut!.parts[0]!;
  if (split === "nulls") return [filtered(`isNull(${sql})`)];
  return split.bounds.slice(1).map((upper, step) => {
    const lower = split.bounds[step]!;
    return filtered(
      isNullable(cut!) && `isNotNull(${sql})`,
      lower && comparison(cut!, ">=", lower),
      upper && comparison(cut!, "<", upper),
    );
  });
}

export async function* splitsOf(
  client: Client,
  table: ClickHouseTable,
  sizing: Sizing,
  from: { lower: Bound } | undefined,
): AsyncIterable<Piece<Split<SplitDetail>>> {
  const cut = cutOf(table, sizing);
  if (!cut) {
    yield { data: { estimatedBytes: table.estimatedBytes, unbroken: true, detail: "whole" } };
    return;
  }
  if (!from && isNullable(cut)) {
    yield { data: { estimatedBytes: 0, unbroken: true, detail: "nulls" }, next: { lower: null } };
  }
  const stepsPerSplit = Math.ceil(sizing.splitBytes / sizing.stepBytes);
  const stepBytes = sizing.splitBytes / stepsPerSplit;
  let bounds = [from?.lower ?? null];
  const split = (steps: number): Split<SplitDetail> => ({
    estimatedBytes: Math.round(steps * stepBytes),
    unbroken: bounds.length === 2,
    detail: { bounds },
  });
  for (const upper of await sampledBounds(client, table, cut, stepBytes, bounds[0]!)) {
    bounds.push(upper);
    if (bounds.length <= stepsPerSplit) continue;
    yield { data: split(stepsPerSplit), next: { lower: upper } };
    bounds = [upper];
  }
  bounds.push(null);
  yield { data: split(bounds.length - 1.5) };
}

/** From one scan of the key's columns, in the server's own order. */
async function sampledBounds(
  client: Client,
  { detail }: ClickHouseTable,
  cut: CutKey,
  stepBytes: number,
  lower: Bound,
): Promise<string[][]> {
  const stepRows = Math.max(Math.floor(stepBytes / detail.rowBytes), 1);
  const stride = Math.max(Math.floor(stepRows / SAMPLES_PER_STEP), 1);
  const every = Math.floor(stepRows / stride);
  const spellings = cut.parts.map(spelling);
  const conditions = [
    detail.where,
    isNullable(cut) && `isNotNull(${cut.parts[0]!.sql})`,
    lower && comparison(cut, ">", lower),
    `rand() % ${stride} = 0`,
  ];
  const rows = await client.query(
    `SELECT ${spellings.map(({ printed }) => printed).join(", ")} FROM ${detail.from.replace(/ FINAL$/, "")}
     WHERE ${conditions.filter(Boolean).join(" AND ")} ORDER BY ${cut.parts.map(({ sql }) => sql).join(", ")}`,
  );
  return rows
    .filter((_, index) => index % every === every - 1)
    .filter((row, index, kept) => String(row) !== String(kept[index - 1]))
    .map((row) => row.map((value, index) => spellings[index]!.literal(value)));
}
