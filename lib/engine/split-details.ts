import { randomUUID } from "node:crypto";
import type { PlannedSplit } from "../store/records.ts";
import type { GenerationState } from "../store/run-state.ts";

const MOST_DETAIL_CHARACTERS = 4096;

/** A split as its page holds it. A long detail, such as a list of files, is stored apart: only its worker needs it. */
export async function shelved(generation: GenerationState, split: PlannedSplit): Promise<PlannedSplit> {
  if ((JSON.stringify(split.detail)?.length ?? 0) <= MOST_DETAIL_CHARACTERS) return split;
  const shelf = randomUUID();
  await generation.splitDetail(shelf).create(split.detail);
  return { ...split, detail: null, shelf };
}

export async function withDetail(generation: GenerationState, split: PlannedSplit): Promise<PlannedSplit> {
  return split.shelf === undefined ? split : { ...split, detail: await generation.splitDetail(split.shelf).require() };
}
