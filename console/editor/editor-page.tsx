import { ArrowRight, Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { SavedJob } from "../../lib/contracts/catalogue.ts";
import { OptionsForm } from "../forms/options-form.tsx";
import { asText } from "../forms/schema.ts";
import { useAction, useCall, useSetup } from "../queries.ts";
import { go, href } from "../route.ts";
import { call } from "../server.ts";
import { Heading } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Awaiting, Notice, Problem } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { CheckStep } from "./check-step.tsx";
import { DestinationStep } from "./destination-step.tsx";
import { useDraft } from "./draft.ts";
import { FieldsStep } from "./fields/fields-step.tsx";
import { SourceStep } from "./source-step.tsx";
import type { StepProps } from "./step.ts";
import { YamlPane } from "./yaml-pane.tsx";

const ELSEWHERE = ["name", "source", "destination", "mapping"];

function OptionsStep({ document, change }: StepProps): ReactNode {
  const cleared = Object.fromEntries(Object.keys(document).map((name) => [name, undefined]));
  return (
    <OptionsForm
      schema={useSetup().jobSchema}
      shows={(name) => !ELSEWHERE.includes(name)}
      value={document}
      onChange={(next) => change({ ...cleared, ...next })}
    />
  );
}

const STEPS = Object.entries({
  Source: SourceStep,
  Destination: DestinationStep,
  Fields: FieldsStep,
  Options: OptionsStep,
  Check: CheckStep,
});

type Saving = "draft" | "save" | "run";

function Editor({ saved }: { saved?: SavedJob }): ReactNode {
  const setup = useSetup();
  const baseFolder = saved?.baseFolder ?? setup.baseFolder;
  const editing = useDraft(saved);
  const { draft, isChanged, change, reset } = editing;
  const { document, base } = draft;
  const [step, setStep] = useState<string>();
  const name = asText(document.name) || (base.name ?? "");
  const [isDiscarding, setDiscarding] = useState(false);
  // Under another name, it is saved as a new job.
  const isCopy = base.name !== undefined && name !== base.name;

  const save = useAction(async (how: Saving) => {
    if (name === "") throw new Error("The job has no name. Give it one at the top of the page.");
    const request = { name, document, baseFolder, draft: how === "draft", ifVersion: isCopy ? 0 : base.version };
    const isNeeded = isChanged || (saved?.draft && how !== "draft");
    if (isNeeded) reset({ ...(await call("saveJob", request)), document });
    if (how !== "run") return go("job", { name });
    go("run", { id: (await call("startJob", { name })).runId });
  });
  const saves = (how: Saving): object => ({
    disabled: draft.syntaxError !== undefined,
    busy: save.isPending && save.variables === how,
    onClick: () => save.mutate(how),
  });

  const tabs = STEPS.map(([title, Step], index) => {
    const next = STEPS[index + 1]?.[0];
    const content = (
      <div className="step stack" inert={draft.syntaxError !== undefined}>
        <Step document={document} change={change} baseFolder={baseFolder} />
        {next && (
          <div className="row end">
            <Button icon={ArrowRight} onClick={() => setStep(next)}>
              Next: {next}
            </Button>
          </div>
        )}
      </div>
    );
    return { title, content };
  });
  const detail = (
    <>
      <input
        className="name"
        aria-label="Job name"
        placeholder="Job name"
        autoComplete="off"
        disabled={draft.syntaxError !== undefined}
        value={asText(document.name)}
        onChange={({ target }) => change({ name: target.value || undefined })}
      />
      {isChanged && <span className="tag warning">{isCopy ? "unsaved copy" : "unsaved"}</span>}
    </>
  );
  return (
    <div className="editor">
      <main className="page fill">
        <Heading title={saved ? "Edit job" : "New job"} detail={detail}>
          {isChanged && (
            <Button look="quiet" onClick={() => setDiscarding(true)}>
              Discard
            </Button>
          )}
          <Button {...saves("draft")}>Save draft</Button>
          <Button {...saves("save")}>Save</Button>
          <Button look="primary" icon={Play} {...saves("run")}>
            Save and run
          </Button>
        </Heading>
        {saved?.declared && (
          <Notice tone="info">
            The stack declares this job, so only a deployment changes it. Give it another name to save a copy.
          </Notice>
        )}
        {saved && saved.name === base.name && saved.version > base.version && !save.isPending && (
          <Notice tone="warning">
            <a href={href("job", { name: saved.name })}>Version {saved.version}</a> was saved after these edits began.
            Discard them, or save them under another name.
          </Notice>
        )}
        <Problem error={save.error} />
        <Tabs label="Steps" className="steps fill" tabs={tabs} chosen={step} onChoose={setStep} />
      </main>
      <YamlPane editing={editing} baseFolder={baseFolder} />
      {isDiscarding && (
        <Confirm
          title="Discard these edits?"
          verb="Discard edits"
          work={() => (save.reset(), reset(saved))}
          onClose={() => setDiscarding(false)}
        >
          {saved ? `The editor goes back to version ${saved.version}.` : "The editor is emptied."}
        </Confirm>
      )}
    </div>
  );
}

export default function EditorPage({ name }: { name?: string }): ReactNode {
  const { data, error, isFetchedAfterMount } = useCall("job", { name: name! }, { enabled: name !== undefined });
  if (name !== undefined && !(data && isFetchedAfterMount))
    return (
      <main className="page">
        <Awaiting error={error} />
      </main>
    );
  return <Editor saved={data} />;
}
