// The options that the warehouses share.
import * as z from "zod/mini";
import type { Expander } from "../expander.ts";
import type { SourceOptions } from "../job.ts";
import { invalid } from "../mistakes.ts";
import { anyText, choice, defaulted, flag, mustBe, optional, plainText, section, template } from "../options.ts";
import { ownOptions } from "./system.ts";

export const WAREHOUSE_READS = ["table", "tables", "query", "where", "splitBy", "consistency"];
export const WAREHOUSE_WRITES = [
  "table",
  "rename",
  "create",
  "clear",
  "requireEmpty",
  "allowEmpty",
  "onNewColumn",
  "stage",
];

/** A value for each of some partition columns. */
export type Partition = Record<string, string | null>;

export interface TableLayout {
  storedAs: "parquet" | "orc" | "hudi" | "carbondata";
  partitionBy: string[];
  location?: string;
  properties: Record<string, string>;
  overwritePartitions: boolean;
  analyze: boolean;
}

const NAMES = mustBe("a column's name, or a list of them");
const PARTITIONS = mustBe("a list such as [{ year: 2024, city: Oslo }]");

export const partitionOptions = ownOptions(
  () =>
    section({
      partitions: optional(
        z
          .array(z.record(z.string(), z.union([anyText, z.int(), z.null()], PARTITIONS), PARTITIONS), PARTITIONS)
          .check(z.minLength(1, PARTITIONS)),
        "Reads only these partitions. Each names values of some partition columns, in which macros expand.",
      ),
    }),
  async ({ partitions }, key, expand): Promise<{ partitions?: Partition[] }> => ({
    partitions:
      partitions && (await Promise.all(partitions.map((each) => resolvePartition(each, `${key}.partitions`, expand)))),
  }),
);

async function resolvePartition(
  written: Record<string, string | number | null>,
  key: string,
  expand: Expander,
): Promise<Partition> {
  const entries = Object.entries(written).map(
    async ([name, value]) => [name, value === null ? null : await expand.name(key, String(value))] as const,
  );
  if (entries.length === 0) throw invalid(key, "has an entry that names no column. Give it one, or remove it.");
  return Object.fromEntries(await Promise.all(entries));
}

export function partitionsOf({ own }: SourceOptions): Partition[] | undefined {
  return (own as { partitions?: Partition[] } | undefined)?.partitions;
}

export const layoutOptions = ownOptions(
  () =>
    section({
      storedAs: defaulted(
        choice(["parquet", "orc", "hudi", "carbondata"]),
        "parquet",
        "The format of a new table. Hudi and CarbonData need Spark SQL with their extensions.",
      ),
      partitionBy: optional(z.union([plainText, z.array(plainText)], NAMES), "The partition columns of a new table."),
      location: optional(template, "The folder of a new, external table, as the server names it."),
      properties: optional(
        z.record(z.string(), z.union([plainText, z.int(), flag]), mustBe("names and their values")),
        "The `TBLPROPERTIES` of a new table, such as Hudi's `type` and `preCombineField`.",
      ),
      overwritePartitions: defaulted(flag, false, "Replaces each partition that gets rows, and keeps the others."),
      analyze: defaulted(flag, false, "Has the server compute the table's statistics afterwards."),
    }),
  async ({ partitionBy = [], location, properties = {}, ...rest }, key, expand): Promise<TableLayout> => ({
    ...rest,
    partitionBy: [partitionBy].flat(),
    location: location && (await expand.path(`${key}.location`, location)),
    properties: Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, String(value)])),
  }),
);
