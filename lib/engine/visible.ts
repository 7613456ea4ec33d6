import { AfterPublishingError } from "../contracts/errors.ts";
import type { Design, Ending, Summary } from "../store/records.ts";
import { total } from "./summary.ts";
import type { Turn } from "./turn.ts";

/** Rows that the destination shows although the run did not succeed. */
export type Visible = Pick<Summary, "rowsWritten" | "rowsSkipped">;

export function writesDirectly(design: Design | undefined): design is Design {
  return design?.targets.some(({ direct }) => direct) ?? false;
}

/** The destination's own receipts come first, since a worker may have died between its commit and its report. */
export async function visibleRows(turn: Turn, staged: Summary, cause?: unknown): Promise<Visible | undefined> {
  if (cause instanceof AfterPublishingError) {
    return { rowsWritten: staged.rowsWritten - cause.rowsSkipped, rowsSkipped: staged.rowsSkipped + cause.rowsSkipped };
  }
  const design = await turn.generation.design.get();
  if (!writesDirectly(design)) return undefined;
  const receipts = await turn
    .destination()
    .then((destination) => destination.visible!(turn.load(design)))
    .catch(async () => (await turn.generation.receipts()).filter(({ table }) => design.targets[table]!.direct));
  return { rowsWritten: total(receipts, "rowsWritten"), rowsSkipped: total(receipts, "rowsSkipped") };
}

/** Messages assume staging, wherever they are made. */
export function withoutStaging(ending: Ending, { rowsWritten }: Visible): Ending {
  if (!ending.failure) return ending;
  const message = ending.failure.message
    .replace("Nothing was published, because", "The run ended because")
    .replace(/ ?Nothing was published\./, "");
  const left = `With no staging, what was done stays: any clear, and the rows written (${rowsWritten}).`;
  return { ...ending, failure: { ...ending.failure, message: `${message} ${left}` } };
}
