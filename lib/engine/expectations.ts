import type { Expectation } from "../contracts/untyped.ts";
import type { Job } from "../job/job.ts";
import type { Design } from "../store/records.ts";
import { hasUntyped, mappedTable } from "./pipeline.ts";

/** What the design takes for granted about a table's values, having perhaps seen only some. */
export async function expectationsOf(design: Design, index: number): Promise<Expectation[]> {
  const { columns } = mappedTable(design, index);
  if (!hasUntyped(columns)) return [];
  const { planColumns } = await import("../inference/stage.ts");
  return planColumns(columns, design.targets[index]!).flatMap((plan, at) =>
    plan?.bounds ? { column: design.mappings[index]?.fields[at]!.source ?? at, bounds: plan.bounds } : [],
  );
}

/**
 * Whether a design that was made from samples should wait for a look at all rows: when the samples already leave
 * something open, or when there is no starting again, as for rows that are written directly or only compared.
 */
export async function needsProfile(job: Job, design: Design): Promise<boolean> {
  for (const [index, { columns }] of design.tables.entries()) {
    if (columns.every(({ untyped, observed }) => (untyped ?? observed)?.whole !== false)) continue;
    if (design.targets[index]!.direct || job.verification) return true;
    const { isWithin } = await import("../inference/profile.ts");
    const expected = await expectationsOf(design, index);
    if (expected.some(({ column, bounds }) => !isWithin(columns[column]!.untyped!.profile, bounds))) return true;
  }
  return false;
}
