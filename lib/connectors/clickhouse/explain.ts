import type { Explanation, Finding, PlannedStatement } from "../../contracts/check.ts";
import type { Column } from "../../contracts/schema.ts";
import type { ClickHouseTarget } from "./design.ts";
import { daysOf } from "./encoders.ts";
import { changeStatement, renameStatement } from "./reveal.ts";
import { qualified } from "./syntax.ts";
import { isNested, typeOf } from "./types.ts";
import { stagingStatement, type WorkTables } from "./work-tables.ts";

const STAGED = "Exactly once: rows are staged in work tables, and none shows before the run publishes.";
const BY_RENAME = "A new table shows whole, by one rename.";
const BY_PARTITION = "An existing table changes one partition at a time, each atomically.";
const ROLLS_FORWARD =
  "Publishing may take several statements, so it is not all or nothing. Once begun, it rolls forward.";
const ATTACHED =
  "If a publish is cut off while others write to the same partition, the run may be unable to tell whether its rows arrived. It then fails and says so, and doubles nothing.";
const REBUILT =
  "Each partition that has rows to clear is rewritten, and the job says that nobody else writes to it. If others do, the run fails, or a row that they insert in the instant of the swap is lost.";

export async function explainLoad(work: WorkTables): Promise<Explanation> {
  const { targets } = work;
  const { isModern } = await work.client.server();
  const some = (test: (detail: ClickHouseTarget["detail"]) => boolean): boolean =>
    targets.some(({ detail }) => test(detail));
  const hasExisting = some(({ state }) => state === "existing");
  const atomicity = [
    STAGED,
    some(({ state }) => state !== "existing") && BY_RENAME,
    some(({ state }) => state === "recreated") && "A table that it replaces is missing for an instant.",
    hasExisting && BY_PARTITION,
    (hasExisting || targets.length > 1) && ROLLS_FORWARD,
    some(({ adding, clear }) => adding === "attach" && clear !== "all") && ATTACHED,
    some(({ clear }) => typeof clear === "object") && REBUILT,
    "ClickHouse has no unique keys, so a row whose key is taken is added like any other.",
  ];
  const unproven = [
    "Only a write would show whether the user may create, fill, rename, alter and drop tables, and whether the rows meet the constraints.",
    some(({ engine }) => /^Replicated|^Shared/.test(engine ?? "")) &&
      "Loading a replicated table has not yet run against a live cluster.",
  ];
  return {
    findings: unproven.flatMap((message): Finding[] =>
      message ? [{ status: "unproven", about: "destination", message }] : [],
    ),
    statements: [
      ...targets.map((target) => staging(work, target)),
      ...targets.map((target) => publishing(work, target)),
    ],
    atomicity: atomicity.filter((sentence) => sentence !== false),
    targets: targets.map((target) => ({
      action: actionOn(target),
      limits: target.columns.map((column) => (column ? limitsOf(column, isModern) : [])),
    })),
  };
}

function staging(work: WorkTables, target: ClickHouseTarget): PlannedStatement {
  return { phase: "prepare", sql: stagingStatement(work.beside(target, "all"), target) };
}

function publishing(work: WorkTables, target: ClickHouseTarget): PlannedStatement {
  const { table, state, clear, adding } = target.detail;
  const [gathered, old] = [work.beside(target, "all"), work.beside(target, "old")];
  if (state === "created") return { phase: "publish", sql: renameStatement([[gathered, table]]) };
  if (state === "recreated")
    return {
      phase: "publish",
      sql: renameStatement([
        [table, old],
        [gathered, table],
      ]),
    };
  const change = changeStatement({ how: clear ? "replace" : adding!, partition: "…" }, gathered, table);
  const copy =
    typeof clear === "object" &&
    `INSERT INTO ${qualified(gathered)} SELECT … FROM ${qualified(table)} WHERE NOT ${clear.where}`;
  return { phase: "publish", sql: copy ? `${copy}; ${change}` : change };
}

function actionOn({ detail: { state, clear } }: ClickHouseTarget): string {
  if (state !== "existing") return state === "created" ? "a new table" : "a new table, in place of the old one";
  if (!clear) return "added to its rows";
  return clear === "all" ? "replaces all its rows" : "replaces the rows that clear.where matches";
}

function limitsOf(column: Column, isModern: boolean): string[] {
  const type = typeOf(column);
  const days = daysOf(type, isModern);
  if (days) return [`days before ${days[0]} or after ${days[1]}`];
  if (type.name === "Decimal") return ["NaN and infinity"];
  return isNested(type) || type.name.startsWith("IPv") ? [`values that are no ${column.native!.declaration}`] : [];
}
