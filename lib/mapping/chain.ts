import type { Column, Table } from "../contracts/schema.ts";
import type { Converter, Job } from "../job/job.ts";
import { fieldKey } from "../job/resolve-mapping.ts";
import type { Slot } from "./layout.ts";
import { isPadded, resultColumn, unpadded, type TextConverter } from "./result-column.ts";
import type { Expression, LookupTable } from "./scope.ts";

export type Step = TextConverter | { kind: "unpad" } | { kind: "expression"; expression: Expression };

/** A field's converters with their expressions compiled, and the column that comes out of them. */
export interface Chain {
  steps: Step[];
  column: Column;
}

export function hides({ kind }: Step | Converter): boolean {
  return kind === "mask" || kind === "hash";
}

export function readsOf(step: Step): number[] {
  return step.kind === "expression" ? step.expression.reads : [];
}

export async function compileChain(
  job: Job,
  table: Table,
  slot: Slot,
  lookups: ReadonlyMap<string, LookupTable>,
): Promise<Chain> {
  const field = slot.listed === undefined ? undefined : job.mapping.fields[slot.listed];
  const isNull = field !== undefined && "value" in field && field.value === null;
  // A constant has no length: another run's value must fit the table that this run creates.
  const input: Omit<Column, "name"> =
    slot.source === undefined ? { type: { kind: "text" }, nullable: isNull } : table.columns[slot.source]!;
  let column: Column = { name: slot.name, type: input.type, nullable: input.nullable, native: input.native };

  const steps: Step[] = [];
  for (const [index, converter] of (field?.convert ?? []).entries()) {
    // Padding would hash apart from the same text unpadded, and make a short value look long enough to show its start.
    if (isPadded(column)) {
      steps.push({ kind: "unpad" });
      column = unpadded(column);
    }
    if (converter.kind !== "expression") {
      steps.push(converter);
      column = resultColumn(column, converter);
      continue;
    }
    const { compileExpression } = await import("./expression/compile.ts");
    const expression = compileExpression(converter.template, {
      key: `${fieldKey(job.mapping, slot.listed!)}.convert[${index}]${job.source.tables ? ` (for ${table.name})` : ""}`,
      columns: table.columns,
      valueType: column.type,
      timeZone: job.timeZone,
      lookups,
    });
    steps.push({ kind: "expression", expression });
    column = { name: slot.name, type: expression.type, nullable: true };
  }
  return { steps, column };
}
