import type { FileComparison } from "../../contracts/copy.ts";
import type { Deadline } from "../../contracts/destination.ts";
import type { Difference, Verification } from "../../contracts/verification.ts";
import type { Design } from "../../store/records.ts";
import { VERIFY_PASS } from "../../store/work-state.ts";
import type { Fold } from "../passes/folds.ts";
import { runPass } from "../passes/run-pass.ts";
import type { Turn } from "../turn.ts";
import { eachFile } from "./each-file.ts";

const MOST_LISTED = 100;
/** The coordinator reads those of every slice. */
const MOST_LISTED_BY_A_SLICE = 20;

export interface Findings {
  files: number;
  missing: number;
  changed: number;
  differences: Difference[];
}

/** Reads every file of a copy again at both ends, and compares their MD5s. */
export async function compareFiles(turn: Turn, design: Design, deadline: Deadline): Promise<Verification> {
  const { tables, targets } = design;
  const { receipts } = await runPass<null, Findings>(turn, VERIFY_PASS, deadline, () =>
    Promise.resolve({ fold: "files", tables, sides: ["source"], held: false, input: null }),
  );
  const sum = (count: "files" | "missing" | "changed"): number =>
    receipts.reduce((total, { output }) => total + output[count], 0);
  const [files, missing, changed] = [sum("files"), sum("missing"), sum("changed")];
  const matches = missing + changed === 0;
  return {
    matches,
    tables: [
      {
        ...{ source: tables[0]!.name, destination: targets[0]!.name, expected: "contained", matches, exact: true },
        ...{ sourceRows: files, destinationRows: files - missing, missing, extra: 0, changed },
        differences: receipts.flatMap(({ output }) => output.differences).slice(0, MOST_LISTED),
        notes: ["These are files, each read at both ends. Other files in the destination were not looked at."],
      },
    ],
  };
}

export const compareSlice: Fold<null, Findings> = async ({ turn, pass, attempt, tally }) => {
  const findings: Findings = { files: 0, missing: 0, changed: 0, differences: [] };
  const design = { ...(await turn.generation.design.require()), sizing: pass.sizing };
  tally.end = await eachFile<FileComparison | undefined>(turn, design, attempt, {
    handle: (receiver, file, from) => receiver.compare(file, from),
    keep(comparisons) {
      for (const comparison of comparisons.filter((each) => each !== undefined)) {
        findings.files++;
        tally.bytesRead += comparison.found?.source.bytes ?? 0;
        const difference = differenceOf(comparison);
        if (!difference) continue;
        findings[difference.kind === "missing" ? "missing" : "changed"]++;
        if (findings.differences.length < MOST_LISTED_BY_A_SLICE) findings.differences.push(difference);
      }
    },
  });
  return findings;
};

function differenceOf({ path, found }: FileComparison): Difference | undefined {
  const key = { path };
  if (!found) return { kind: "missing", key };
  const { source, destination } = found;
  if (typeof destination === "string") {
    return { kind: "changed", key, columns: [{ name: "md5", source: source.md5, destination }] };
  }
  const columns = (["bytes", "md5"] as const)
    .filter((name) => source[name] !== destination[name])
    .map((name) => ({ name, source: String(source[name]), destination: String(destination[name]) }));
  return columns.length > 0 ? { kind: "changed", key, columns } : undefined;
}
