import type { Target } from "../contracts/destination.ts";
import type { Column, Table } from "../contracts/schema.ts";
import type { MappingPlan } from "../mapping/plan.ts";

/** A column of a JSON file, to be read as JSON text: strings keep their quotes, and `null` is a value. */
export function asDocuments(column: Column): Column {
  return column.untyped?.notation.json
    ? { name: column.name, type: { kind: "json", storage: "text" }, nullable: true }
    : column;
}

/** The table with each column of a JSON file that goes into JSON made so. The very same table where there is none.
 * With `embedsJson` the target takes JSON in any column, so all are chosen that the job does not look into. */
export function withDocuments(table: Table, mapping: MappingPlan | null, target: Target, embedsJson: boolean): Table {
  const chosen = (mapping?.table ?? table).columns.flatMap(({ untyped }, index) => {
    const to = target.columns[index] && (target.inferred?.[index] ?? target.columns[index]);
    if (!to || !untyped?.notation.json) return [];
    const source = mapping?.fields[index]!.source ?? index;
    const isInterpreted = mapping?.touched.includes(source) || untyped.notation.datePattern !== undefined;
    return to.type.kind === "json" || (embedsJson && !isInterpreted) ? source : [];
  });
  if (chosen.length === 0) return table;
  const places = new Set(chosen);
  return {
    ...table,
    columns: table.columns.map((column, index) => (places.has(index) ? asDocuments(column) : column)),
  };
}
