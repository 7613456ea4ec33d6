import type { Side } from "../job/job.ts";
import type { Design, Pass } from "../store/records.ts";
import type { WorkState } from "../store/work-state.ts";
import type { Turn } from "./turn.ts";

/** What planning and holding need to know. Only a load has targets, and only a pass may read the destination. */
export type Subject = Pick<Design, "tables" | "sizing"> & Partial<Pick<Design, "targets"> & Pick<Pass, "sides">>;

/** Tables whose splits are planned and then handed to workers in rounds: a generation's load, or one of its passes. */
export type Workload = { state: WorkState } & (
  (Design & { pass?: undefined; held: true }) | (Pass & { pass: string; targets?: undefined })
);

export function loadWork(turn: Turn, design: Design): Workload {
  return { ...design, held: true, state: turn.generation };
}

export function passWork(turn: Turn, name: string, pass: Pass): Workload {
  return { ...pass, pass: name, state: turn.generation.pass(name) };
}

/** What a round is about. */
export async function storedWork(turn: Turn, pass: string | undefined): Promise<Workload> {
  return pass === undefined
    ? loadWork(turn, await turn.generation.design.require())
    : passWork(turn, pass, await turn.generation.pass(pass).definition.require());
}

export function sideOf({ sides }: Subject, table: number): Side {
  return sides?.[table] ?? "source";
}

export function sidesOf({ sides = ["source"] }: Subject): Set<Side> {
  return new Set(sides);
}
