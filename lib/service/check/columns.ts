import type { CheckedColumn } from "../../contracts/check.ts";
import type { Column } from "../../contracts/schema.ts";
import { mappedTable } from "../../engine/pipeline.ts";
import type { Design } from "../../store/records.ts";
import { lossyChanges, narrowings } from "./narrowings.ts";
import { typeName } from "./type-name.ts";

export function checkedColumns(
  design: Design,
  table: number,
  limits: string[][],
  timeZone: string,
): Promise<CheckedColumn[]> {
  const sourceColumns = design.tables[table]!.columns;
  // An inferred type rejects no value: one that does not fit it makes the run choose another.
  const columns = design.targets[table]!.inferred ?? mappedTable(design, table).columns;
  const checked = columns.map(async (column, index): Promise<CheckedColumn> => {
    const field = design.mappings[table]?.fields[index];
    const target = design.targets[table]!.columns[index];
    const changes = target ? lossyChanges(column, target) : [];
    return {
      ...(changes.length > 0 && { changes }),
      from: field?.description ?? column.name,
      fromType: declared(field?.source === undefined ? column : sourceColumns[field.source]!),
      to: target?.name ?? null,
      toType: target ? declared(target) : null,
      narrowings: target ? [...(await narrowings(column, target, timeZone)), ...(limits[index] ?? [])] : [],
    };
  });
  return Promise.all(checked);
}

export function excludedColumns({ tables, mappings }: Design, table: number): string[] {
  const fields = mappings[table]?.fields;
  if (!fields) return [];
  return tables[table]!.columns.flatMap(({ name }, index) =>
    fields.some(({ source }) => source === index) ? [] : name,
  );
}

export function declared({ type, native, nullable }: Column): string {
  return (native?.declaration ?? typeName(type)) + (nullable ? "" : " not null");
}
