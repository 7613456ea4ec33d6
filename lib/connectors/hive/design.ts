import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import { hiveType } from "../../formats/columnar/hive-type.ts";
import { textNotes } from "../../formats/columnar/shapes.ts";
import type { Job } from "../../job/job.ts";
import { invalid } from "../../job/mistakes.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { layoutOptions, type TableLayout } from "../../job/systems/warehouse.ts";
import type { TableName } from "../sql/dialect.ts";
import { columnNamed } from "../warehouse/design.ts";
import type { Designed } from "../warehouse/warehouse.ts";
import type { Storage } from "./catalogue.ts";
import type { Engine } from "./channel.ts";
import { declared, parseNested } from "./nested.ts";
import { columnOf, FAMILY, NESTED } from "./types.ts";
import { VALID_NAME, type HiveTable } from "./warehouse.ts";

/** Plain JSON. */
export interface HivePlan {
  engine: Engine;
  /** The names and declarations of all the table's columns, with the partition columns last. */
  columns: [string, string][];
  partitionBy: string[];
  storage: Storage;
  /** Of a Hudi table, where the job or the source names one. */
  key: string[];
  mode: "append" | "overwrite" | "overwrite partitions" | "upsert";
}

const WRITABLE = ["parquet", "orc", "text", "rcfile", "hudi", "carbondata"];
const PARTITION_KINDS = ["text", "integer", "date"];

export function designNew(job: Job, engine: Engine, table: TableName, source: Table): Designed<HivePlan> {
  const { key } = job.destination;
  const layout = valuesOf(layoutOptions, job.destination);
  if (!VALID_NAME.test(table.name)) {
    const rule = "a table's name has up to 128 letters, digits and underscores";
    throw refused(table.name, `cannot be created: ${rule}. Set destination.table or destination.rename.`);
  }
  if (layout.location !== undefined && job.source.tables) {
    throw invalid(keyOf(job, "location"), "is one table's folder, and the job has several. Remove it.");
  }
  const partitionBy = layout.partitionBy.map((name) => columnNamed(keyOf(job, "partitionBy"), name, source));
  const columns = source.columns.map((column) => columnOf(column.name, declarationOf(column, engine), engine));
  const stored = columns.filter(({ name }) => !partitionBy.includes(name));
  if (stored.length === 0)
    throw invalid(keyOf(job, "partitionBy"), `leaves ${table.name} no other column. Name fewer.`);

  const isHudi = layout.storedAs === "hudi";
  const shape = {
    name: table.name,
    columns: [...stored, ...partitionBy.map((key) => columns.find(({ name }) => name === key)!)],
    partitionBy,
    storage: { format: layout.storedAs, isExternal: layout.location !== undefined },
  };
  const recordKey = key?.map((name) => columnNamed("destination.key", name, source)) ?? (isHudi ? source.key : []);
  const designed = designFor({ job, engine, layout }, shape, source, columns, recordKey);
  return { ...designed, notes: textNotes(source) };
}

export function designExisting(
  job: Job,
  engine: Engine,
  table: HiveTable,
  source: Table,
  columns: (Column | null)[],
): Designed<HivePlan> {
  const layout = valuesOf(layoutOptions, job.destination);
  const sourceKey = source.key.flatMap(
    (key) => columns[source.columns.findIndex(({ name }) => name === key)]?.name ?? [],
  );
  const named = job.destination.key?.map((name) => columnNamed("destination.key", name, table));
  const key = named ?? (table.storage.format === "hudi" ? sourceKey : []);
  return designFor({ job, engine, layout }, table, source, columns, key);
}

type Shape = Pick<HiveTable, "name" | "partitionBy" | "storage"> & { columns: Column[] };

function designFor(
  { job, engine, layout }: { job: Job; engine: Engine; layout: TableLayout },
  table: Shape,
  source: Table,
  matched: (Column | null)[],
  key: string[],
): Designed<HivePlan> {
  const { name, partitionBy, storage } = table;
  if (!WRITABLE.includes(storage.format)) {
    throw refused(name, `is stored as ${storage.format}, which might change values. Load a Parquet or ORC table.`);
  }
  if (engine !== "spark" && ["hudi", "carbondata"].includes(storage.format)) {
    throw refused(name, `is a ${storage.format} table, which only Spark SQL writes. Link to Spark's Thrift server.`);
  }
  for (const partition of partitionBy) {
    const column = matched.find((each) => each?.name === partition);
    if (!column)
      throw refused(name, `is partitioned by ${partition}, which ${source.name} lacks. Add it in mapping.fields.`);
    if (!PARTITION_KINDS.includes(column.type.kind)) {
      throw refused(
        name,
        `cannot be partitioned by ${partition}: a load takes only text, integers and dates for that.`,
      );
    }
  }
  const mode = modeOf(job, layout, table, key);
  const columns = matched.map((column, at) => column && targetColumn(engine, table, column, source.columns[at]!, key));
  const declarations = table.columns.map(({ name, native }): [string, string] => [name, parsable(native!.declaration)]);
  const plan = { engine, columns: declarations, partitionBy, storage, key, mode };
  return { columns, plan, notes: [], clears: mode === "overwrite partitions" };
}

function modeOf(job: Job, layout: TableLayout, { name, partitionBy, storage }: Shape, key: string[]): HivePlan["mode"] {
  const { clear, onConflict } = job.destination;
  if (typeof clear !== "string") {
    throw invalid(
      "destination.clear",
      `cannot have where, since Hive deletes no rows. Use all, or ${keyOf(job, "overwritePartitions")}.`,
    );
  }
  if (storage.format !== "hudi" && (onConflict !== "dirty" || key.length > 0)) {
    throw refused(
      name,
      "has no key, as only a Hudi table has. Remove destination.key and onConflict (with copy, --upsert).",
    );
  }
  const modes = [
    clear === "all" && "overwrite",
    layout.overwritePartitions && "overwrite partitions",
    onConflict !== "dirty" && "upsert",
  ] as const;
  const [mode = "append", other] = modes.filter((each) => each !== false);
  if (other) throw invalid("destination", "may have only one of clear, overwritePartitions and onConflict. Keep one.");
  if (mode === "overwrite partitions" && partitionBy.length === 0) {
    throw refused(name, `has no partitions to overwrite. Set ${keyOf(job, "partitionBy")}, or use clear: all.`);
  }
  if (mode === "upsert" && (onConflict !== "replace" || key.length === 0)) {
    throw invalid(
      "destination.onConflict",
      "must be replace for Hudi, with destination.key naming the table's record key.",
    );
  }
  return mode;
}

function targetColumn(engine: Engine, table: Shape, column: Column, from: Column, key: string[]): Column {
  const { declaration } = column.native!;
  if (
    NESTED.test(declaration) &&
    (engine !== "spark" || table.storage.format === "text" || !parseNested(declaration))
  ) {
    const fix = "Only Spark SQL fills such a column, in a Parquet or ORC table. Exclude it, or load a string column.";
    throw refused(table.name, `has the column ${column.name} of type ${declaration}. ${fix}`);
  }
  // An instant is kept as the time in UTC, which is all that tells the two hours apart when clocks go back.
  const isInstant = from.type.kind === "instant" && column.type.kind === "timestamp";
  const type = isInstant ? { ...column.type, kind: "instant" } : column.type;
  // Hive's timestamp is finer than Spark's, so one name must not pass for one type.
  const native = { family: `${FAMILY} on ${engine}`, declaration };
  return { ...column, type: type as Column["type"], native, nullable: !key.includes(column.name) };
}

/** Between two tables of this family, a type stays as it is wherever the server can fill it. */
function declarationOf({ type, native }: Column, engine: Engine): string {
  const own = native?.family === FAMILY ? native.declaration : "";
  const isKept = NESTED.test(own) ? engine === "spark" && parseNested(own) : /^(var)?char\(\d+\)$/.test(own);
  return isKept ? own : hiveType(type);
}

function parsable(declaration: string): string {
  const nested = NESTED.test(declaration) && parseNested(declaration);
  return nested ? declared(nested) : declaration;
}

function keyOf({ destination }: Job, option: keyof TableLayout): string {
  return `destination.${new URL(destination.link.url).protocol.slice(0, -1)}.${option}`;
}

function refused(table: string, problem: string): FerrylineError {
  return new FerrylineError("refused", `The table ${table} ${problem}`);
}
