import { useState, type ReactNode } from "react";
import type { Imported } from "../../lib/contracts/catalogue.ts";
import type { ExportRequest } from "../../lib/service/operations.ts";
import { Labelled } from "../forms/options-form.tsx";
import { useAction, useSetup } from "../queries.ts";
import { call } from "../server.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice, Problem } from "../ui/states.tsx";

export async function download(name: string, request: ExportRequest): Promise<void> {
  const url = URL.createObjectURL(new Blob([JSON.stringify(await call("wholeExport", request), null, 2)]));
  Object.assign(document.createElement("a"), { href: url, download: `${name}.json` }).click();
  URL.revokeObjectURL(url);
}

async function contentOf(file: File): Promise<unknown> {
  try {
    return JSON.parse(await file.text());
  } catch {
    throw new Error(`${file.name} is not JSON. Choose an export. A single job's YAML can be pasted into a new job.`);
  }
}

const OUTCOMES = {
  saved: "saved",
  drafted: "saved as a draft",
  exists: "left alone, since its name is taken",
  invalid: "not imported",
};

function Outcomes({ imported }: { imported: Imported[] }): ReactNode {
  const remarkable = imported.filter(({ outcome, notes }) => outcome !== "saved" || notes.length > 0);
  const saved = imported.filter(({ outcome }) => outcome === "saved" || outcome === "drafted").length;
  return (
    <>
      <Notice tone={remarkable.length > 0 ? "info" : "good"}>
        Saved {saved} of {imported.length} jobs and links.
      </Notice>
      {remarkable.map(({ kind, name, outcome, notes }, index) => (
        <Notice key={index} tone={outcome === "invalid" ? "bad" : "warning"}>
          {[`The ${kind} ${name} was ${OUTCOMES[outcome]}.`, ...notes].join("\n")}
        </Notice>
      ))}
    </>
  );
}

export function ImportDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { baseFolder } = useSetup();
  const [file, setFile] = useState<File>();
  const [replace, setReplace] = useState(false);
  const action = useAction(async () => call("wholeImport", { document: await contentOf(file!), baseFolder, replace }));
  const footer = (
    <Button look="primary" type="submit" disabled={!file} busy={action.isPending}>
      Import
    </Button>
  );
  return (
    <Dialog title="Import jobs and links" footer={footer} onSubmit={action.mutate} onClose={onClose}>
      <Labelled title="File" help="The JSON of an export, from Ferryline or from CDM.">
        {(id) => (
          <input
            id={id}
            type="file"
            accept=".json,application/json"
            onChange={(event) => setFile(event.target.files?.[0])}
          />
        )}
      </Labelled>
      <label className="row">
        <input type="checkbox" checked={replace} onChange={(event) => setReplace(event.target.checked)} /> Replace those
        of the same name, as a new version
      </label>
      <Problem error={action.error} />
      {action.data && <Outcomes imported={action.data} />}
    </Dialog>
  );
}
