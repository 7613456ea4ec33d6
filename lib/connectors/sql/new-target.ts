import { FerrylineError } from "../../contracts/errors.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import type { SqlTarget } from "./design.ts";
import type { TableName, Writer } from "./dialect.ts";
import { refuseIncompatible } from "./match-columns.ts";

export async function newTarget(writer: Writer, job: Job, source: Table, table: TableName): Promise<SqlTarget> {
  const { create, link } = job.destination;
  if (create === "never") {
    throw new FerrylineError(
      "refused",
      `There is no table ${table.name} in ${link.url}. Create it, or remove create: never.`,
    );
  }
  const { columns, notes, keyName } = await writer.designTable(table, source);
  refuseIncompatible(source, table.name, columns);
  if (source.family && source.address) {
    notes.push(
      "New tables get the columns, NOT NULL and primary key; defaults, other indexes and foreign keys are not copied.",
    );
  }
  const definition = { name: table.name, key: source.key, keyName };
  return { name: table.name, columns, singleWrite: false, wipes: false, notes, detail: { table, definition } };
}
