import type { Target } from "../contracts/destination.ts";
import { NULL_CELL, type Batch } from "../contracts/rows.ts";
import type { Column } from "../contracts/schema.ts";
import { BatchEdits } from "../rows/batch-edits.ts";
import type { Conversion } from "../rows/convert.ts";
import { isMisfit, preview } from "../rows/rule.ts";
import { planColumn, type ColumnPlan } from "./column-plan.ts";
import { isoMomentText } from "./iso-moments.ts";
import { dateSpeller, numberSpeller, type Speller } from "./respell.ts";

export function planColumns(columns: Column[], target: Target): (ColumnPlan | undefined)[] {
  return columns.map((column, index) => planColumn(column, target.columns[index] ?? null, target.inferred?.[index]));
}

/** Turns the text of untyped columns into canonical text. Answers the columns as they are after that. */
export async function spellingStage(
  columns: Column[],
  target: Target,
): Promise<{ stage: Conversion; columns: Column[] }> {
  const plans = planColumns(columns, target);
  const spellers = await Promise.all(plans.map(async (plan) => plan && spellerFor(plan)));
  return {
    columns: columns.map((column, index) => ({ ...column, type: plans[index]?.type ?? column.type })),
    stage: {
      apply(given) {
        const batch = plans.some((plan) => plan?.emptyIsNull) ? { ...given, starts: given.starts.slice() } : given;
        const edits = new BatchEdits(batch);
        for (const [index, plan] of plans.entries()) {
          if (plan?.emptyIsNull) nullEmptyCells(batch, index);
          if (spellers[index])
            spellColumn(batch, index, columns[index]!.name, spellers[index], edits, plan!.spelling === "date");
        }
        return edits.finish();
      },
    },
  };
}

async function spellerFor({ spelling, untyped }: ColumnPlan): Promise<Speller | undefined> {
  if (spelling === "pattern")
    return (await import("./pattern-speller.ts")).patternSpeller(
      untyped.notation.datePattern!,
      untyped.notation.firstYear,
    );
  if (spelling === "boolean") return (text) => text.toLowerCase();
  return spelling && (spelling === "number" ? numberSpeller(untyped) : dateSpeller(untyped));
}

function nullEmptyCells({ rowCount, columnCount, starts, ends }: Batch, column: number): void {
  for (let cell = column; cell < rowCount * columnCount; cell += columnCount) {
    if (starts[cell] === ends[cell]) starts[cell] = NULL_CELL;
  }
}

function spellColumn(
  batch: Batch,
  column: number,
  name: string,
  spell: Speller,
  edits: BatchEdits,
  isDate: boolean,
): void {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  let text: string | undefined;
  let result: ReturnType<Speller> = "";
  for (let row = 0, cell = column; row < rowCount; row++, cell += columnCount) {
    if (starts[cell] === NULL_CELL) continue;
    const iso = isDate ? isoMomentText(bytes, starts[cell]!, ends[cell]!) : undefined;
    if (iso !== undefined) {
      edits.replace(cell, iso);
      continue;
    }
    // Dates often come in runs.
    const next = bytes.toString("utf8", starts[cell], ends[cell]);
    if (next !== text) result = spell((text = next));
    if (isMisfit(result)) edits.reject(row, name, `${preview(text)} ${result.problem}`);
    else if (result !== text) edits.replace(cell, result);
  }
}
