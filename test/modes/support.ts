import { expect } from "vitest";
import type { RunReport } from "../../lib/contracts/report.ts";
import { csvFile } from "../dirty/support.ts";
import type { Database } from "../testbed/index.ts";

/** A job from CSV text into the table `t`. */
export function fromCsv(text: string, to: Database, destination: object, more: object = {}) {
  return { source: { link: csvFile(text) }, destination: { link: to.url, table: "t", ...destination }, ...more };
}

export function expectCounts(report: RunReport, rowsWritten: number, rowsSkipped = 0, rowsDirty = 0): void {
  const rowsRead = rowsWritten + rowsSkipped + rowsDirty;
  expect(report).toMatchObject({ status: "succeeded", error: null, rowsRead, rowsWritten, rowsSkipped, rowsDirty });
}

/** A table's rows as text, such as `1,a`, in the order of their first column. */
export async function linesOf(database: Database, table = "t"): Promise<string[]> {
  return (await database.query(`SELECT * FROM ${table} ORDER BY 1`)).map((row) => row.join());
}
