// Schemas, types and the like that a run makes for its new tables. The control table remembers which ones it made.
import type { Prerequisite } from "./builder.ts";
import { conditionOf } from "./errors.ts";
import { digest, PUBLISHED, type WorkArea } from "./work-area.ts";

type Made = Pick<Prerequisite, "kind" | "name">;

/** These hold tables, perhaps the control table itself. */
export function isContainer({ kind }: Made): boolean {
  return kind === "schema" || kind === "database";
}

export function prerequisitesOf({ targets }: WorkArea): Prerequisite[] {
  return targets.flatMap(({ detail }) => detail.prerequisites ?? []);
}

export async function missingPrerequisites(area: WorkArea): Promise<Prerequisite[]> {
  const all = prerequisitesOf(area);
  return all.length > 0 ? area.writer.missing(all) : [];
}

export async function createAll({ writer }: WorkArea, prerequisites: Prerequisite[]): Promise<void> {
  for (const { create } of prerequisites) await writer.execute(create.join("; "));
}

export async function remember(area: WorkArea, made: Prerequisite[]): Promise<void> {
  for (const [place, { kind, name }] of made.entries()) {
    const detail = JSON.stringify({ kind, name });
    const row = `made ${area.load.generation} ${digest(detail, 16)}`;
    const order = area.load.generation * 2 ** 32 + place;
    if (!(await area.row(row))) await area.writer.execute(area.insertRow(row, order, area.syntax.text(detail)));
  }
}

/** What the run made and did not publish, the latest first. */
export async function unpublished(area: WorkArea): Promise<Made[]> {
  if (prerequisitesOf(area).length === 0) return [];
  try {
    if ((await area.row("verdict"))?.amount === PUBLISHED) return [];
    const rows = await area.writer.query(
      `SELECT detail FROM ${area.control} WHERE name LIKE 'made %' ORDER BY amount DESC`,
    );
    return rows.map(([detail]) => JSON.parse(detail!) as Made);
  } catch (error) {
    // Another discard has just finished.
    if (conditionOf(error) === "missing-table") return [];
    throw error;
  }
}
