import type { Structure, TableStructure } from "../../contracts/structure.ts";
import { relaxed } from "../sql/structure/keys.ts";

/** What holds for the rows of all shards, of the structure of one. Counters go on after the highest id. */
export function mergedStructure(structure: Structure): Structure {
  return { ...structure, tables: structure.tables.map(mergedTable) };
}

function mergedTable(own: TableStructure): TableStructure {
  const table = relaxed(own, "shards are merged");
  const partitions = own.partitioning ? [{ what: "partitions, which may not suit every shard", name: "" }] : [];
  // Another shard may compute them otherwise.
  const generated = [...own.columns].filter(([, column]) => column.generated);
  const what = "expressions of generated columns, whose values are copied";
  return {
    ...table,
    columns: new Map([...own.columns].map(([name, column]) => [name, { ...column, generated: undefined }])),
    partitioning: undefined,
    leftOut: [...table.leftOut, ...partitions, ...generated.map(([name]) => ({ what, name }))],
  };
}
