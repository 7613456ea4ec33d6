// Each COPY, and then the whole publish, is one transaction that first locks the run's table of receipts.
import type { PlannedStatement } from "../../contracts/check.ts";
import type { Load } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Table } from "../../contracts/schema.ts";
import { textNotes } from "../../formats/columnar/shapes.ts";
import type { Job } from "../../job/job.ts";
import { redshiftDestination } from "../../job/systems/redshift.ts";
import { valuesOf } from "../../job/systems/system.ts";
import type { TableName } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import { columnNamed } from "../warehouse/design.ts";
import { workPrefix, type Designed, type Loader, type StoredTable } from "../warehouse/warehouse.ts";
import * as statements from "./statements.ts";
import { syntax } from "./syntax.ts";
import { columnOf, declarationFor } from "./types.ts";
import type { RedshiftWarehouse } from "./warehouse.ts";

const LONGEST_NAME_BYTES = 127;
const PUBLISHED = "published";
const WITHDRAWN = "withdrawn ";

type Plan = statements.RedshiftPlan;

export function redshiftLoader(session: RedshiftWarehouse, job: Job): Loader<StoredTable, Plan> {
  const targetsOf = (load: Load): statements.RedshiftTarget[] => load.targets as statements.RedshiftTarget[];
  const own = (load: Load, table: number, name: string): string =>
    qualified(syntax, { schema: targetsOf(load)[table]!.detail.table.schema, name: workPrefix(load) + name });
  const workOf = (load: Load, table: number): string => own(load, table, `${load.generation}_${table}`);
  const receiptsOf = (load: Load): string => own(load, 0, "receipts");
  const createReceipts = (load: Load): string =>
    `CREATE TABLE IF NOT EXISTS ${receiptsOf(load)} (receipt character varying(64))`;

  /** Does the work and keeps its receipt, unless that or a publish is done. Answers the receipts that there were. */
  async function once(load: Load, receipt: string, work: (receipts: string[]) => Promise<void>): Promise<string[]> {
    try {
      // The lock comes before the first read, which fixes what the transaction sees.
      await session.query(`BEGIN; LOCK ${receiptsOf(load)}`);
      const receipts = (await session.query(`SELECT receipt FROM ${receiptsOf(load)}`)).map(([text]) => text!);
      if (!receipts.includes(receipt) && !receipts.includes(PUBLISHED)) {
        await work(receipts);
        await session.query(`INSERT INTO ${receiptsOf(load)} VALUES (${syntax.text(receipt)})`);
      }
      await session.query("COMMIT");
      return receipts;
    } catch (error) {
      await session.query("ROLLBACK").catch(() => undefined);
      throw error;
    }
  }

  return {
    designNew: (table, source) => designNew(job, table, source),
    designExisting: (_table, _source, columns) => ({
      columns,
      plan: { sortKey: [] },
      notes: [],
      clears: job.destination.clear !== "none",
    }),

    explain(load, tables) {
      const planned = (phase: PlannedStatement["phase"], sql: string[]): PlannedStatement[] =>
        sql.map((text) => ({ phase, sql: text }));
      const copies = tables.flatMap(({ target, noteLocation }, at) => [
        statements.createWork(workOf(load, at), target),
        statements.copy(workOf(load, at), noteLocation, job),
      ]);
      const inserts = tables.flatMap(({ target }, at) => [
        ...statements.preparations(target, job),
        statements.insert(workOf(load, at), target),
      ]);
      const { clear } = job.destination;
      const onExisting =
        clear === "none"
          ? "appends to the table"
          : `deletes ${clear === "all" ? "all" : "some"} rows, and adds the new ones`;
      return {
        findings: [],
        statements: [...planned("prepare", [createReceipts(load)]), ...planned("publish", [...copies, ...inserts])],
        atomicity: [
          "All or nothing: COPY fills work tables, and then one transaction changes every table.",
          "Redshift enforces no keys, so a row whose key the table has is added beside it.",
        ],
        actions: targetsOf(load).map(({ detail }) => (detail.isNew ? "a new table" : onExisting)),
      };
    },

    prepare: async (load) => void (await session.query(createReceipts(load))),

    async publish(load, tables, { slot, deadline, from = 0 }) {
      for (let at = from as number; at < tables.length; at++) {
        const [staged, work] = [tables[at]!, workOf(load, at)];
        await once(load, `copied ${load.generation} ${at}`, async () => {
          await session.query(statements.createWork(work, staged.target));
          if (staged.rows === 0) return;
          await staged.putNote(statements.manifestOf(await staged.show()));
          await session.query(statements.copy(work, staged.noteLocation, job));
        });
        if (Date.now() >= deadline.soft) return { done: false, from: at + 1 };
      }
      await once(load, PUBLISHED, async (receipts) => {
        if (receipts.some((text) => text.startsWith(WITHDRAWN) && Number(text.slice(WITHDRAWN.length)) >= slot)) {
          throw new FerrylineError("refused", "The run was stopped before it was published.");
        }
        for (const [at, { target, rows }] of tables.entries()) {
          for (const sql of statements.preparations(target, job)) await session.query(sql);
          const written = await session.execute(statements.insert(workOf(load, at), target));
          if (written === rows) continue;
          throw new FerrylineError(
            "data",
            `${target.name} took ${written} of the ${rows} rows that were staged. Nothing was published.`,
          );
        }
      });
      return { done: true };
    },

    withdraw: async (load, slot) => !(await once(load, WITHDRAWN + slot, () => Promise.resolve())).includes(PUBLISHED),

    async discard(load) {
      const made = (await session.tables()).filter(({ name }) => name.startsWith(workPrefix(load)));
      for (const table of made) await session.query(`DROP TABLE IF EXISTS ${qualified(syntax, table)}`);
    },
  };
}

function designNew(job: Job, table: TableName, source: Table): Designed<Plan> {
  const tooLong = [table, ...source.columns].find(({ name }) => Buffer.byteLength(name) > LONGEST_NAME_BYTES);
  if (tooLong) {
    const problem = `Redshift would cut the name ${tooLong.name} to ${LONGEST_NAME_BYTES} bytes.`;
    throw new FerrylineError("refused", `${problem} Rename it in destination.rename or mapping.fields.`);
  }
  const { distKey, sortKey } = valuesOf(redshiftDestination, job.destination);
  return {
    columns: source.columns.map(({ name, type, nullable }) => columnOf(name, declarationFor(type), nullable)),
    plan: {
      distKey: distKey && columnNamed("destination.redshift.distKey", distKey, source),
      sortKey: sortKey.map((name) => columnNamed("destination.redshift.sortKey", name, source)),
    },
    notes: textNotes(source),
  };
}
