import { spawnSync } from "node:child_process";
import type { Outcome } from "./paths.ts";
import type { Timing } from "./shell.ts";

export function median(timings: Timing[]): number {
  return timings.map(({ seconds }) => seconds).sort((a, b) => a - b)[timings.length >> 1]!;
}

export async function checked(contest: Outcome, who: string, run: () => Promise<Timing>): Promise<Timing> {
  await contest.reset();
  // What the run before left unwritten should not slow this one.
  spawnSync("sync");
  const timing = await run();
  const found = await contest.fingerprint();
  if (found !== contest.expected)
    throw new Error(`${who} gave rows with the fingerprint ${found}, not ${contest.expected}.`);
  return timing;
}

export function printRow(...cells: (string | number)[]): void {
  const texts = cells.map((cell) => (typeof cell === "number" ? cell.toFixed(2) : cell.replace("|", "\\|")));
  console.log(`| ${texts.join(" | ")} |`);
}

export function printHead(title: string, ...names: string[]): void {
  console.log(`\n${title}\n`);
  printRow(...names);
  printRow(...names.map(() => "---"));
}
