// A job of many tables, cut down to one, so that a preview costs the same however many there are.
import { matcher, partsOf } from "../../connectors/name-matcher.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { invalid } from "../../job/mistakes.ts";
import { namesTable } from "../../job/tables.ts";
import { matchingNames } from "../../mapping/names.ts";

export function requireRead({ source: { tables = [] } }: Job, table: Table): void {
  const { inclusions, isExcluded } = partsOf(tables);
  if (inclusions.some((pattern) => namesTable(pattern, table) || matcher(pattern)(table)) && !isExcluded(table)) return;
  throw invalid("source.tables", `does not take ${table.name}. Add it there, or choose another table.`);
}

/** Without what is meant for other tables, which would pass for misspelt names. */
export function forTableAlone(job: Job, table: Table): Job {
  const { source, destination, mapping, perTable } = job;
  const { rename } = destination;
  const columns = table.columns.filter(({ computed }) => !computed).map(({ name }) => name);
  const isColumn = (name: string): boolean => matchingNames(name, columns).length > 0;
  const fields = mapping.fields.filter((field) => !("from" in field) || isColumn(field.from));
  const fieldNames = [...columns, ...fields.flatMap(({ to }) => to ?? [])];
  return {
    ...job,
    source: { ...source, cursor: table.remembered ? source.cursor : undefined },
    destination: {
      ...destination,
      rename: rename && {
        ...rename,
        schema: Array.isArray(rename.schema) ? rename.schema.filter(([from]) => from === table.schema) : rename.schema,
        tables: rename.tables.filter(([from]) => namesTable(from, table)),
      },
    },
    mapping: {
      ...mapping,
      fields,
      exclude: mapping.exclude.filter(isColumn),
      order: mapping.order.filter((name) => matchingNames(name, fieldNames).length > 0),
    },
    perTable: perTable?.filter((options) => namesTable(options.table, table)),
  };
}
