import * as z from "zod/mini";
import type { Failure } from "../../lib/contracts/errors.ts";
import type { SlotRef } from "../../lib/contracts/runner.ts";
import type { Operations } from "../../lib/service/operations.ts";
import { slotRefSchema } from "./refs.ts";

/** Marks the stack's output that names the control function. An output's key depends on where the construct is. */
export const CONTROL_OUTPUT_DESCRIPTION = "Ferryline control function";

/** The control function's timeout. `stop` may wait twice for a publish. */
export const CONTROL_SECONDS = 120;

export interface ControlOperations extends Operations {
  /** Whether the slot's execution still runs. It outlives the slot's outcome for as long as it tidies up. */
  executing(ref: SlotRef): Promise<boolean>;
}

export type ControlOperation = keyof ControlOperations;
export type ArgumentOf<Name extends ControlOperation> = Parameters<ControlOperations[Name]>[0];
export type ResultOf<Name extends ControlOperation> = Awaited<ReturnType<ControlOperations[Name]>>;

export interface ControlRequest<Name extends ControlOperation = ControlOperation> {
  operation: Name;
  argument: ArgumentOf<Name>;
}

export type ControlAnswer<Result = unknown> = { result: Result } | { failure: Failure };

const startRequestSchema = z.strictObject({
  document: z.unknown(),
  defaultName: z.string(),
  baseFolder: z.string(),
  variables: z.record(z.string(), z.string()),
  plannedAt: z.optional(z.iso.datetime({ offset: true })),
});

export const argumentSchemas: { [Name in ControlOperation]: z.ZodMiniType<ArgumentOf<Name>> } = {
  start: startRequestSchema,
  check: startRequestSchema,
  verify: z.extend(startRequestSchema, {
    ignore: z.optional(z.array(z.string())),
    allowExtra: z.optional(z.boolean()),
  }),
  resume: z.string(),
  stop: z.string(),
  discard: z.string(),
  status: z.string(),
  runs: z.strictObject({
    limit: z.optional(z.int().check(z.positive())),
    after: z.optional(z.string()),
    job: z.optional(z.string()),
  }),
  dirty: z.strictObject({
    runId: z.string(),
    from: z.optional(z.strictObject({ set: z.string(), chunk: z.int(), byte: z.int() })),
  }),
  files: z.strictObject({ runId: z.string(), from: z.optional(z.int().check(z.nonnegative())) }),
  executing: slotRefSchema,
};
