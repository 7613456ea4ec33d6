import type { BenchSystem } from "./system.ts";

export const systems: BenchSystem[] = [];
