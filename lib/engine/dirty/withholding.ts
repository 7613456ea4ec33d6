import type { Reject } from "../../contracts/rows.ts";
import type { Job } from "../../job/job.ts";
import { tableJob } from "../../job/tables.ts";
import { matchName } from "../../mapping/names.ts";
import type { Scanner } from "../../mapping/sensitive/scanner.ts";
import type { Design, KeptRow } from "../../store/records.ts";
import { mappedTable, type Stage } from "../pipeline.ts";

/** Takes out of rejected rows whatever the job would not have let through to its destination. */
export interface Withholding {
  /** For any reject. */
  fromRecord(reject: Reject): KeptRow;
  /** The mapping's rejects leave before the scan for sensitive data sees them. */
  fromMapping(mapping: Stage): Stage;
}

export const WITHHELD_REASON = "the value cannot be converted; it is hidden, because it may show sensitive data";

/**
 * The place of a field that failed and is made from a column that another field masks, or else -1. What fails is often
 * the whole input. The name may be the mapping's or the destination's.
 */
export function showsMaskedInput({ mappings, targets }: Design, index: number, column: string | undefined): number {
  const isNamed = (name: string, at: number): boolean =>
    column !== undefined && [name, targets[index]!.columns[at]?.name].includes(column);
  return (
    mappings[index]?.fields.findIndex(
      ({ name, hidesInput, masked }, at) => hidesInput && !masked && isNamed(name, at),
    ) ?? -1
  );
}

export async function withholding(job: Job, design: Design, index: number): Promise<Withholding> {
  const table = mappedTable(design, index);
  const plan = design.mappings[index] ?? undefined;
  const scanner =
    job.sensitive.scan === "all"
      ? (await import("../../mapping/sensitive/scanner.ts")).createScanner(job.sensitive, table, plan)
      : undefined;

  const causeFor = (text: string): string | undefined => {
    if (design.mappings.some((each) => each?.masks)) return "the job masks values";
    if (tableJob(job, table).mapping.exclude.length > 0) return "the job excludes columns";
    return scanner?.matches(text) ? "it holds sensitive data" : undefined;
  };

  const names = table.columns.map(({ name }) => name);
  const allowed = new Set(job.sensitive.allow.map((name) => matchName(name, names)));
  const screen = (reject: Reject, rules: Scanner): Reject => {
    const values = reject.row as (string | null)[];
    const isSensitive = (value: string | null, column: number): boolean => {
      if (value === null || allowed.has(column) || plan!.fields[column]!.masked) return false;
      // A field that failed holds its input, which may be any text, whatever the column's type.
      const mayBe = rules.columns.includes(column) || names[column] === reject.column || !/^-?[\d.]+$/.test(value);
      return mayBe && rules.matches(value);
    };
    const hits = names.filter((_, column) => isSensitive(values[column] ?? null, column));
    if (hits.length === 0) return reject;
    const row = values.map((value, column) => (hits.includes(names[column]!) ? null : value));
    return { ...reject, row, reason: `${reject.reason} (withheld as sensitive: ${hits.join(", ")})` };
  };

  return {
    fromRecord(reject) {
      if (typeof reject.row !== "string") {
        const at = showsMaskedInput(design, index, reject.column);
        return at < 0 ? reject : { ...reject, row: reject.row.with(at, null), reason: WITHHELD_REASON };
      }
      const cause = causeFor(reject.row);
      return cause ? { ...reject, row: `(withheld, because ${cause})`, withheld: true } : reject;
    },
    fromMapping: (mapping) => ({
      apply(input) {
        const { batch, rejects } = mapping.apply(input);
        return { batch, rejects: scanner ? rejects.map((reject) => screen(reject, scanner)) : rejects };
      },
    }),
  };
}
