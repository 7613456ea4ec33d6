import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import type { CheckedTable, CheckReport, Finding } from "../../lib/contracts/check.ts";
import { several, size } from "../format.ts";
import { Fold } from "../forms/options-form.tsx";
import { useCall, useSettled } from "../queries.ts";
import { Value } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Remarks } from "../ui/remarks.tsx";
import { Loading, Notice, Problem, type Tone } from "../ui/states.tsx";
import { requestFor, risksOf, type StepProps } from "./step.ts";

const TONES: Record<Finding["status"], Tone> = { ok: "good", unproven: "info", warning: "warning", blocked: "bad" };

function TableDetails({ table: { columns, sample } }: { table: CheckedTable }): ReactNode {
  const names = Object.keys(sample?.rows[0] ?? {});
  const risks = columns.flatMap((column) =>
    risksOf(column).map((text): [Tone, string] => ["warning", `${column.to ?? column.from}. ${text}`]),
  );
  const rejects = (sample?.rejects ?? []).map(({ column, line, reason }): [Tone, string] => [
    "bad",
    `${[line && `Line ${line}`, column].filter(Boolean).join(", ") || "A row"}: ${reason}`,
  ]);
  return (
    <div className="stack">
      <Remarks remarks={[...risks, ...rejects]} />
      {names.length > 0 && (
        <div className="table loose" tabIndex={0}>
          <table aria-label="Rows as they would be written">
            <thead>
              <tr>
                {names.map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {sample!.rows.map((row, index) => (
                <tr key={index}>
                  {names.map((name) => (
                    <td key={name} className="code">
                      <Value value={row[name] ?? null} />
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </div>
  );
}

function Report({ report }: { report: CheckReport }): ReactNode {
  const { findings, notes, tables, statements, guarantees, cost } = report;
  const remarks = findings.map(({ status, message }): [Tone, string] => [TONES[status], message]);
  return (
    <>
      <Remarks remarks={[...remarks, ...notes.map((note): [Tone, string] => ["info", note])]} />
      <div className="options">
        {tables.map((table, index) => (
          <Fold
            key={index}
            title={`${table.source} → ${table.destination}`}
            startsOpen={tables.length === 1}
            help={`${table.action}; ${size(table.estimatedBytes)} in ${table.splits.exact ? "" : "about "}${several(table.splits.count, "split")}`}
          >
            <TableDetails table={table} />
          </Fold>
        ))}
        {guarantees && (
          <Fold title="Guarantees" help={`Consistency: ${guarantees.consistency}`}>
            <Remarks remarks={[...guarantees.atomicity, guarantees.resumability].map((text) => ["info", text])} />
          </Fold>
        )}
        {statements.length > 0 && (
          <Fold title="SQL" help={several(statements.length, "statement")}>
            <pre>{statements.map(({ phase, sql }) => `-- ${phase}\n${sql};`).join("\n\n")}</pre>
          </Fold>
        )}
        {cost && (
          <Fold
            title="Cost on AWS"
            help={cost.dollars < 0.01 ? "Less than a cent" : `About $${cost.dollars.toFixed(2)}`}
          >
            <Remarks
              remarks={[
                ...cost.items.map(({ service, quantity }) => `${service}: ${quantity}`),
                ...cost.assumptions,
              ].map((text) => ["info", text])}
            />
          </Fold>
        )}
      </div>
    </>
  );
}

export function CheckStep({ document, baseFolder }: StepProps): ReactNode {
  const { data, error, isFetching, refetch } = useCall("check", requestFor(useSettled(document), baseFolder));
  if (isFetching) return <Loading>Connecting, planning and sampling. Nothing is written.</Loading>;
  const again = (
    <Button icon={RefreshCw} onClick={() => void refetch()}>
      Check again
    </Button>
  );
  if (error || !data) return <Problem error={error} actions={again} />;
  return (
    <>
      <Notice tone={data.status === "ready" ? "good" : "bad"} actions={again}>
        <strong>{data.status === "ready" ? "Ready to run." : "A run would fail."}</strong> Nothing was written.
      </Notice>
      <Report report={data} />
    </>
  );
}
