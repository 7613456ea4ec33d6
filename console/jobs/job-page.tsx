import { Download, GitCompare, Pencil, Play, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { SavedJob } from "../../lib/contracts/catalogue.ts";
import { Labelled } from "../forms/options-form.tsx";
import { asOptions, asText } from "../forms/schema.ts";
import { useAction, useCall } from "../queries.ts";
import { go } from "../route.ts";
import { RunsTable } from "../run/runs-page.tsx";
import { call, CallError } from "../server.ts";
import { Heading, When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm, Dialog } from "../ui/dialog.tsx";
import { Awaiting, Notice, Problem } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { download } from "./transfer.tsx";
import { Versions } from "./versions.tsx";

type Start = "startJob" | "verifyJob";

async function start(how: Start, name: string, variables?: Record<string, string>): Promise<void> {
  go("run", { id: (await call(how, { name, variables })).runId });
}

function VariablesDialog({ how, job, onClose }: { how: Start; job: SavedJob; onClose: () => void }): ReactNode {
  const [given, setGiven] = useState<Record<string, string>>({});
  const action = useAction(() => start(how, job.name, given));
  const verb = how === "startJob" ? "Run" : "Verify";
  const footer = (
    <Button look="primary" type="submit" busy={action.isPending}>
      {verb}
    </Button>
  );
  return (
    <Dialog title={`${verb} ${job.name}`} footer={footer} onSubmit={action.mutate} onClose={onClose}>
      {Object.entries(asOptions(asOptions(job.document).variables)).map(([name, usual]) => (
        <Labelled key={name} title={name}>
          {(id) => (
            <input
              id={id}
              defaultValue={asText(usual)}
              onChange={(event) => setGiven({ ...given, [name]: event.target.value })}
            />
          )}
        </Labelled>
      ))}
      <Problem error={action.error} />
    </Dialog>
  );
}

export function JobPage({ name }: { name: string }): ReactNode {
  const { data: job, error } = useCall("job", { name });
  const [tab, setTab] = useState<string>();
  const [dialog, setDialog] = useState<{ how: Start; job: SavedJob } | "delete">();
  const action = useAction((work: () => Promise<unknown>) => work());
  const starting = useAction(async (how: Start) => {
    const used = await call("job", { name, version: job!.submitted! });
    if (asOptions(used.document).variables) setDialog({ how, job: used });
    else await start(how, name);
  });

  if (error instanceof CallError && error.kind === "invalid") {
    return (
      <main className="page fill">
        <Heading title={name} detail="No job of this name is saved. It may have been run from a file." />
        <RunsTable job={name} />
      </main>
    );
  }
  if (!job)
    return (
      <main className="page">
        <Awaiting error={error} />
      </main>
    );

  const starts = (how: Start): object => ({
    disabled: job.submitted === null,
    busy: starting.isPending && starting.variables === how,
    onClick: () => starting.mutate(how),
  });
  const submit = <Button onClick={() => action.mutate(() => call("submitJob", { name }))}>Submit</Button>;
  return (
    <main className="page fill">
      <Heading
        title={name}
        detail={
          <span>
            Version {job.version}, saved <When time={job.savedAt} />
          </span>
        }
      >
        <Button look="quiet" icon={Trash2} label="Delete" disabled={job.declared} onClick={() => setDialog("delete")} />
        <Button
          look="quiet"
          icon={Download}
          label="Export"
          onClick={() => action.mutate(() => download(name, { jobs: [name] }))}
        />
        <Button icon={Pencil} onClick={() => go("edit", { name })}>
          Edit
        </Button>
        <Button icon={GitCompare} {...starts("verifyJob")}>
          Verify
        </Button>
        <Button look="primary" icon={Play} {...starts("startJob")}>
          Run
        </Button>
      </Heading>
      <Problem error={starting.error ?? action.error} />
      {job.draft && (
        <Notice tone="info" actions={submit}>
          Version {job.version} is a draft.{" "}
          {job.submitted === null ? "Submit it to run the job." : `Runs use version ${job.submitted}.`}
        </Notice>
      )}
      <Tabs
        label="Job"
        className="fill"
        chosen={tab}
        onChoose={setTab}
        tabs={[
          { title: "Runs", content: <RunsTable job={name} /> },
          { title: "Versions", badge: job.version, content: <Versions key={job.version} job={job} /> },
        ]}
      />
      {typeof dialog === "object" && <VariablesDialog {...dialog} onClose={() => setDialog(undefined)} />}
      {dialog === "delete" && (
        <Confirm
          title={`Delete ${name}?`}
          verb="Delete job"
          work={() => call("deleteJob", { name }).then(() => go(""))}
          onClose={() => setDialog(undefined)}
        >
          Its schedule ends. Its runs, versions and cursors stay, and so does all that it has written.
        </Confirm>
      )}
    </main>
  );
}
