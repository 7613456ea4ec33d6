import { FerrylineError } from "../contracts/errors.ts";
import { NULL_CELL, type Batch, type Reject } from "../contracts/rows.ts";
import type { Column } from "../contracts/schema.ts";
import { BatchEdits } from "./batch-edits.ts";
import { chooseRule } from "./choose-rule.ts";
import { refusal } from "./compatibility.ts";
import { isMisfit, preview, type Rule } from "./rule.ts";

export interface Conversion {
  /** Every value arrives exact, or its row is taken out and rejected. The given batch is not changed. */
  apply(batch: Batch): { batch: Batch; rejects: Reject[] };
}

interface ColumnCheck {
  index: number;
  source: Column;
  target: Column;
  rule?: Rule;
}

/**
 * Undefined when no cell needs looking at. A column whose target is null is left as it is.
 * What a server refuses by itself, with an error or a warning, may be let through to it.
 */
export async function planConversion(
  from: Column[],
  to: (Column | null)[],
  timeZone: string,
): Promise<Conversion | undefined> {
  const checks: ColumnCheck[] = [];
  for (const [index, source] of from.entries()) {
    const target = to[index];
    if (!target) continue;
    const rule = await ruleBetween(source, target, timeZone);
    if (rule || (source.nullable && !target.nullable)) checks.push({ index, source, target, rule });
  }
  if (checks.length === 0) return undefined;
  return {
    apply(batch) {
      const edits = new BatchEdits(batch);
      for (const check of checks) checkColumn(batch, check, edits);
      return edits.finish();
    },
  };
}

export async function ruleBetween(source: Column, target: Column, timeZone: string): Promise<Rule | undefined> {
  const { native } = source;
  const { type } = target;
  const isSame = native && native.family === target.native?.family && native.declaration === target.native.declaration;
  // MySQL does not read back every JSON number that it prints.
  if (isSame && !(type.kind === "json" && type.storage === "doubles")) return undefined;
  const reason = refusal(source.type, target.type);
  if (reason) throw new FerrylineError("refused", `Column "${source.name}" cannot be loaded: ${reason}.`);
  return chooseRule(source.type, target.type, timeZone);
}

function checkColumn(batch: Batch, { index, source, target, rule }: ColumnCheck, edits: BatchEdits): void {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const passes = rule?.passes;
  for (let row = 0, cell = index; row < rowCount; row++, cell += columnCount) {
    const start = starts[cell]!;
    if (start === NULL_CELL) {
      if (!target.nullable) edits.reject(row, source.name, "the value is NULL, and the column is NOT NULL");
    } else if (rule && !passes?.(bytes, start, ends[cell]!)) {
      const text = bytes.toString("utf8", start, ends[cell]);
      const result = rule.convert(text);
      if (isMisfit(result)) {
        const empty = `the empty string is no ${target.type.kind} value, and it is not NULL`;
        edits.reject(row, source.name, text === "" ? empty : `${preview(text)} ${result.problem}`);
      } else if (result !== text) {
        edits.replace(cell, result);
      }
    }
  }
}
