import type { ReactNode } from "react";
import { asOptions } from "../forms/schema.ts";
import { TableBrowser } from "./browsers.tsx";
import { EndOption, LinkPicker, OtherOptions, useEnd, type End } from "./end.tsx";
import { Files } from "./source-step.tsx";
import type { StepProps } from "./step.ts";

function Tables({ end, isOne }: { end: End; isOne: boolean }): ReactNode {
  const { options, set, kind, place } = end;
  return (
    <>
      {isOne ? (
        <div className="halves">
          {kind?.source?.includes("tables") && (
            <TableBrowser place={place} chosen={[options.table]} onChoose={(table) => set({ table })} />
          )}
          <EndOption end={end} name="table" placeholder="As in the source" />
        </div>
      ) : (
        <p className="muted">The tables keep their names, unless a rule under Rename gives them others.</p>
      )}
      <OtherOptions end={end} besides={["table"]} />
    </>
  );
}

export function DestinationStep(props: StepProps): ReactNode {
  const end = useEnd("destination", props);
  const isOne = !("tables" in asOptions(props.document.source)) || "table" in end.options;
  return (
    <>
      <LinkPicker end={end} />
      {end.kind && (end.kind.family === "files" ? <Files end={end} /> : <Tables end={end} isOne={isOne} />)}
    </>
  );
}
