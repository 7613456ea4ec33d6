import { UnknownColumnError } from "../../../contracts/errors.ts";
import type { Column, Table } from "../../../contracts/schema.ts";
import type { ExportLayout } from "../../../job/export-layout.ts";
import { didYouMean, invalid } from "../../../job/mistakes.ts";
import type { Parts } from "../names.ts";

type Roles = Pick<Parts, "partitionBy" | "valueColumns">;

/** MySQL's BLOB and TEXT hold this much. */
const LARGE_BYTES = 65_535;

/** For each table, which of its columns name folders, and which have their values in files of their own. */
export function columnRoles(tables: Table[], { partitionBy, valueFiles }: ExportLayout): Roles[] {
  const key = "destination.valueFiles.columns";
  const all = tables.flatMap(({ columns }) => columns);
  for (const name of valueFiles?.columns ?? []) indexOf(key, name, all, "the export");
  const isValue = (column: Column): boolean => valueFiles?.columns?.includes(column.name) ?? isLarge(column);

  return tables.map(({ name: table, columns }) => {
    const keys = partitionBy?.map((name) => indexOf("destination.partitionBy", name, columns, table));
    if (keys?.length === columns.length) {
      throw invalid("destination.partitionBy", `leaves the files of ${table} with no column. Name fewer.`);
    }
    const values = [...columns.keys()].filter((index) => valueFiles && isValue(columns[index]!));
    const both = values.find((index) => keys?.includes(index));
    if (both !== undefined) {
      throw invalid("destination.partitionBy", `names ${columns[both]!.name}, whose values are files. Choose another.`);
    }
    return { partitionBy: keys, valueColumns: values.length > 0 ? values : undefined };
  });
}

function indexOf(key: string, name: string, columns: Column[], owner: string): number {
  const names = columns.map((column) => column.name);
  if (names.includes(name)) return names.indexOf(name);
  throw new UnknownColumnError(
    `${key} names "${name}", which is no column of ${owner}.${didYouMean(name, names) || " Correct it."}`,
  );
}

/** PostgreSQL's `text` says nothing of its values' size, and most are short. */
function isLarge({ type }: Column): boolean {
  if (type.kind === "binary") return (type.maxBytes ?? Infinity) >= LARGE_BYTES;
  return type.kind === "text" && (type.maxBytes ?? 0) > LARGE_BYTES;
}

/** The columns that a table's parts have, and those that its folders have. */
export function splitColumns(
  columns: Column[],
  { partitionBy = [], valueColumns = [] }: Roles,
): { inFiles: Column[]; inFolders: Column[] } {
  const written = columns.map((column, index): Column => {
    return valueColumns.includes(index)
      ? { name: column.name, type: { kind: "text" }, nullable: column.nullable }
      : column;
  });
  return {
    inFiles: written.filter((_, index) => !partitionBy.includes(index)),
    inFolders: partitionBy.map((index) => columns[index]!),
  };
}
