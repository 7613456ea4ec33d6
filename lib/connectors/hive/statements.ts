import { hiveType } from "../../formats/columnar/hive-type.ts";
import type { TableLayout } from "../../job/systems/warehouse.ts";
import { qualified } from "../sql/names.ts";
import { stagedColumns } from "../warehouse/staged-files.ts";
import type { StagedTable, WarehouseTarget } from "../warehouse/warehouse.ts";
import type { Settings } from "./channel.ts";
import type { HivePlan } from "./design.ts";
import { parseNested, printable } from "./nested.ts";
import { syntax } from "./syntax.ts";

export type HiveTarget = WarehouseTarget<HivePlan>;

/** A value for each partition column. */
export type PartitionValues = (string | null)[];

const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";
const COMPARED_KINDS = ["integer", "decimal", "boolean", "date"];

const list = (items: string[]): string => items.join(", ");
const names = (columns: string[]): string => list(columns.map((name) => syntax.name(name)));
const declarations = (columns: [string, string][]): string =>
  list(columns.map(([name, type]) => `${syntax.name(name)} ${type}`));

export function nameOf({ detail }: HiveTarget): string {
  return qualified(syntax, detail.table);
}

/** Dropping it leaves the files alone. */
export function createStage(stage: string, { target, location }: StagedTable<HivePlan>): string {
  const columns = stagedColumns(target).map(({ name, type }): [string, string] => [name, hiveType(type)]);
  return `CREATE EXTERNAL TABLE IF NOT EXISTS ${stage} (${declarations(columns)}) STORED AS PARQUET LOCATION ${syntax.text(location)}`;
}

export function createTable(target: HiveTarget, { storedAs, location, properties }: TableLayout): string {
  const { columns, partitionBy, key } = target.detail.plan;
  const isHudi = storedAs === "hudi";
  const isKey = ([name]: [string, string]): boolean => partitionBy.includes(name);
  const own = Object.entries({ ...properties, ...(key.length > 0 && { primaryKey: key.join(",") }) });
  const clauses = [
    `CREATE ${location !== undefined && !isHudi ? "EXTERNAL " : ""}TABLE ${nameOf(target)}`,
    `(${declarations(isHudi ? columns : columns.filter((column) => !isKey(column)))})`,
    isHudi && "USING hudi",
    partitionBy.length > 0 && `PARTITIONED BY (${isHudi ? names(partitionBy) : declarations(columns.filter(isKey))})`,
    !isHudi && `STORED AS ${storedAs.toUpperCase()}`,
    location !== undefined && `LOCATION ${syntax.text(location)}`,
    own.length > 0 && `TBLPROPERTIES (${list(own.map((pair) => pair.map((text) => syntax.text(text)).join(" = ")))})`,
  ];
  return clauses.filter(Boolean).join(" ");
}

/** A column of the table, as it is made of the staged ones. */
export function stagedValue({ columns, detail }: HiveTarget, name: string): string {
  const [, declaration] = detail.plan.columns.find(([each]) => each === name)!;
  const index = columns.findIndex((column) => column?.name === name);
  const { type, native } = columns[index] ?? {};
  let value = index < 0 ? "NULL" : `c${index}`;
  if (type?.kind === "instant") value = `CAST(replace(${value}, '+00', '') AS TIMESTAMP)`;
  if (type?.kind === "json") {
    const schema = syntax.text(printable(parseNested(native!.declaration)!));
    value = `from_json(${value}, ${schema}, map('mode', 'FAILFAST'))`;
  }
  return `CAST(${value} AS ${declaration})`;
}

export function insert(stage: string, target: HiveTarget): string {
  const { columns, partitionBy, mode } = target.detail.plan;
  const overwrites = mode.startsWith("overwrite") && !target.detail.isNew;
  const partition = partitionBy.length > 0 ? ` PARTITION (${names(partitionBy)})` : "";
  const values = list(columns.map(([name]) => stagedValue(target, name)));
  return `INSERT ${overwrites ? "OVERWRITE" : "INTO"} TABLE ${nameOf(target)}${partition} SELECT ${values} FROM ${stage}`;
}

/** What follows FROM for the staged rows that the table lacks, judged by the columns that print alike in both. */
export function absentRows(stage: string, target: HiveTarget, condition: string): string | undefined {
  const compared = target.columns.flatMap((column) => {
    if (!column || target.detail.plan.partitionBy.includes(column.name)) return [];
    const { type } = column;
    return (type.kind === "text" ? !type.padded : COMPARED_KINDS.includes(type.kind)) ? [column.name] : [];
  });
  if (compared.length === 0) return undefined;
  const hash = (value: (name: string) => string): string =>
    `hash(${list(compared.map((name) => `CAST(${value(name)} AS STRING)`))}) AS h`;
  const sent = `SELECT ${hash((name) => stagedValue(target, name))} FROM ${stage}`;
  const held = `SELECT DISTINCT ${hash((name) => syntax.name(name))} FROM ${nameOf(target)} WHERE ${condition}`;
  return `(${sent}) sent LEFT JOIN (${held}) held ON sent.h = held.h WHERE held.h IS NULL`;
}

export function insertSettings({ engine, storage, mode }: HivePlan): Settings {
  const isUpsert = mode === "upsert";
  return {
    "hive.exec.dynamic.partition": "true",
    "hive.exec.dynamic.partition.mode": "nonstrict",
    ...(engine === "spark" && { "spark.sql.sources.partitionOverwriteMode": "dynamic" }),
    ...(storage.format === "hudi" && {
      "hoodie.datasource.overwrite.mode": "DYNAMIC",
      "hoodie.spark.sql.insert.into.operation": isUpsert ? "upsert" : "insert",
      // Hudi would otherwise merge rows of one key, or keep both, without a word.
      ...(!isUpsert && { "hoodie.combine.before.insert": "false", "hoodie.merge.allow.duplicate.on.inserts": "true" }),
      ...(mode === "append" && { "hoodie.datasource.insert.dup.policy": "fail" }),
    }),
  };
}

function specOf({ detail: { plan } }: HiveTarget, values: PartitionValues): string {
  const none = plan.engine === "spark" ? "null" : syntax.text(NULL_PARTITION);
  const pairs = plan.partitionBy.map(
    (key, at) => `${syntax.name(key)} = ${values[at] === null ? none : syntax.text(values[at]!)}`,
  );
  return `PARTITION (${list(pairs)})`;
}

export function dropPartitions(target: HiveTarget, partitions: PartitionValues[]): string {
  return `ALTER TABLE ${nameOf(target)} DROP IF EXISTS ${list(partitions.map((values) => specOf(target, values)))}`;
}

export function emptyPartition(stage: string, target: HiveTarget, values: PartitionValues): string {
  const { columns, partitionBy } = target.detail.plan;
  const stored = list(columns.flatMap(([name]) => (partitionBy.includes(name) ? [] : stagedValue(target, name))));
  return `INSERT OVERWRITE TABLE ${nameOf(target)} ${specOf(target, values)} SELECT ${stored} FROM ${stage} WHERE 1 = 0`;
}

export function analyze(target: HiveTarget): string {
  const { partitionBy } = target.detail.plan;
  const partition = partitionBy.length > 0 ? ` PARTITION (${names(partitionBy)})` : "";
  return `ANALYZE TABLE ${nameOf(target)}${partition} COMPUTE STATISTICS`;
}
