import type { Target } from "../contracts/destination.ts";
import type { Column, Table } from "../contracts/schema.ts";
import type { Job } from "../job/job.ts";
import type { MappingPlan } from "../mapping/plan.ts";

/** A column of a JSON file, to be read as JSON text: strings keep their quotes, and `null` is a value. */
export function asDocuments(column: Column): Column {
  return column.untyped?.notation.json
    ? { name: column.name, type: { kind: "json", storage: "text" }, nullable: true }
    : column;
}

/** A JSON export takes JSON in any column, but for those that become the names of folders, or files of their own. */
function embedsJson({ format, layout }: Job["destination"], column: string): boolean {
  return format === "json" && !layout?.partitionBy?.includes(column) && !layout?.valueFiles?.columns?.includes(column);
}

/**
 * The table with each column of a JSON file that goes into JSON made so. The very same table where there is none.
 * For a JSON export, all are chosen that the job does not look into and that no file of another format has.
 */
export function withDocuments(table: Table, mapping: MappingPlan | null, target: Target, job: Job): Table {
  const chosen = (mapping?.table ?? table).columns.flatMap(({ name, untyped }, index) => {
    const to = target.columns[index] && (target.inferred?.[index] ?? target.columns[index]);
    if (!to || !untyped?.notation.json) return [];
    const source = mapping?.fields[index]!.source ?? index;
    const isInterpreted = mapping?.touched.includes(source) || untyped.notation.datePattern !== undefined;
    const passes = embedsJson(job.destination, name) && !isInterpreted && !untyped.notation.mixed;
    return to.type.kind === "json" || passes ? source : [];
  });
  if (chosen.length === 0) return table;
  const places = new Set(chosen);
  return {
    ...table,
    columns: table.columns.map((column, index) => (places.has(index) ? asDocuments(column) : column)),
  };
}
