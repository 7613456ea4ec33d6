import { FerrylineError } from "../contracts/errors.ts";
import { NULL_CELL, type Batch, type Reject } from "../contracts/rows.ts";
import type { Column, Loss, LossCounts } from "../contracts/schema.ts";
import { BatchEdits } from "./batch-edits.ts";
import { chooseRule } from "./choose-rule.ts";
import { isSameType, refusal } from "./compatibility.ts";
import { isEmptyMisfit } from "./empty-rule.ts";
import type { LossyRule } from "./losses.ts";
import { isMisfit, preview, type Rule } from "./rule.ts";

export interface Conversion {
  /**
   * Every value arrives exact, or as its target's `losses` allow, or its row is taken out and rejected.
   * The given batch is not changed.
   */
  apply(batch: Batch): { batch: Batch; rejects: Reject[] };
}

interface ColumnCheck {
  index: number;
  source: Column;
  target: Column;
  rule?: Rule | LossyRule;
}

/** A value that a loss has changed. */
interface Change {
  row: number;
  loss: Loss;
}

/**
 * Undefined when no cell needs looking at. A column whose target is null is left as it is.
 * What a server refuses by itself, with an error or a warning, may be let through to it.
 * `changed` goes up for each value that a loss changes in a row that is kept.
 */
export async function planConversion(
  from: Column[],
  to: (Column | null)[],
  timeZone: string,
  changed: LossCounts = {},
): Promise<Conversion | undefined> {
  const checks: ColumnCheck[] = [];
  for (const [index, source] of from.entries()) {
    const target = to[index];
    if (!target) continue;
    const rule = (await lossyRuleBetween(source, target, timeZone)) ?? (await ruleBetween(source, target, timeZone));
    if (rule || (source.nullable && !target.nullable)) checks.push({ index, source, target, rule });
  }
  if (checks.length === 0) return undefined;
  return {
    apply(batch) {
      const edits = new BatchEdits(batch);
      const changes: Change[] = [];
      for (const check of checks) checkColumn(batch, check, edits, changes);
      for (const { row, loss } of changes) if (!edits.isRejected(row)) changed[loss] = (changed[loss] ?? 0) + 1;
      return edits.finish();
    },
  };
}

/** The rule that loses nothing. */
export async function ruleBetween(source: Column, target: Column, timeZone: string): Promise<Rule | undefined> {
  const { type } = target;
  // MySQL does not read back every JSON number that it prints.
  if (isSameType(source, target) && !(type.kind === "json" && type.storage === "doubles")) return undefined;
  const reason = refusal(source.type, target.type);
  if (reason) throw new FerrylineError("refused", `Column "${source.name}" cannot be loaded: ${reason}.`);
  return chooseRule(source.type, target.type, timeZone);
}

/** Undefined when the target's `losses` can change none of the source's values. */
export async function lossyRuleBetween(
  source: Column,
  target: Column,
  timeZone: string,
): Promise<LossyRule | undefined> {
  if (!target.losses?.length) return undefined;
  const { lossyRule } = await import("./losses.ts");
  return lossyRule(source.type, target.type, await ruleBetween(source, target, timeZone), target.losses, timeZone);
}

function checkColumn(batch: Batch, check: ColumnCheck, edits: BatchEdits, changes: Change[]): void {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const { index, source, target, rule } = check;
  const passes = rule?.passes;
  const made = new Set<Loss>();
  for (let row = 0, cell = index; row < rowCount; row++, cell += columnCount) {
    const start = starts[cell]!;
    if (start === NULL_CELL) {
      if (!target.nullable) edits.reject(row, source.name, "the value is NULL, and the column is NOT NULL");
    } else if (rule && !passes?.(bytes, start, ends[cell]!)) {
      const text = bytes.toString("utf8", start, ends[cell]);
      const result = rule.convert(text, made);
      if (isMisfit(result)) {
        const empty = `the empty string is no ${target.type.kind} value, and it is not NULL`;
        edits.reject(
          row,
          source.name,
          text === "" && !isEmptyMisfit(result) ? empty : `${preview(text)} ${result.problem}`,
        );
      } else if (result === null && !target.nullable) {
        edits.reject(row, source.name, `${preview(text)} would become NULL, and the column is NOT NULL`);
      } else if (result !== text) {
        edits.replace(cell, result);
      }
      if (made.size === 0) continue;
      for (const loss of made) changes.push({ row, loss });
      made.clear();
    }
  }
}
