import type { ReactNode } from "react";
import type { Difference, TableVerification, Verification } from "../../lib/contracts/verification.ts";
import { count, several } from "../format.ts";
import { Fold } from "../forms/options-form.tsx";
import { Remarks } from "../ui/remarks.tsx";
import { Notice, type Tone } from "../ui/states.tsx";

function describe({ kind, key, row, columns = [], times }: Difference): string {
  const changes = columns.map(
    ({ name, source, destination }) =>
      `\n${name}: ${JSON.stringify(source)} in the source, ${JSON.stringify(destination)} in the destination`,
  );
  return `${kind}${times ? ` ${times} times` : ""}: ${JSON.stringify(key ?? row)}${changes.join("")}`;
}

function summaryOf({
  matches,
  sourceRows,
  destinationRows,
  missing,
  extra,
  changed,
  exact,
}: TableVerification): string {
  const sizes = `${several(sourceRows, "row")} in the source, ${count(destinationRows)} in the destination`;
  return matches
    ? `Matches: ${sizes}`
    : `${exact ? "" : "At least "}${count(missing)} missing, ${count(extra)} extra, ${count(changed)} changed; ${sizes}`;
}

export function VerifyResult({ verification: { matches, tables } }: { verification: Verification }): ReactNode {
  const differing = tables.filter((table) => !table.matches);
  return (
    <>
      <Notice tone={matches ? "good" : "bad"}>
        {matches
          ? "The destination matches the source."
          : `Differences were found in ${differing.length} of ${several(tables.length, "table")}.`}
      </Notice>
      {[...new Set([...differing, ...tables])].map((table, index) => {
        const differences = table.differences.map((each): [Tone, string] => ["bad", describe(each)]);
        const remarks = [...differences, ...table.notes.map((note): [Tone, string] => ["info", note])];
        return (
          <Fold
            key={index}
            title={`${table.source} → ${table.destination}`}
            help={summaryOf(table)}
            startsOpen={!table.matches}
          >
            <Remarks remarks={remarks.length > 0 ? remarks : [[table.matches ? "good" : "bad", summaryOf(table)]]} />
          </Fold>
        );
      })}
    </>
  );
}
