import { Download, Pencil, Play, Plus, RotateCw, SearchX, Square, Upload, Workflow } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { JobSummary } from "../../lib/contracts/catalogue.ts";
import { count, isUnderWay, movedBy, several } from "../format.ts";
import { useAction, useList, useSettled, useSetup, useWhole } from "../queries.ts";
import { go, href } from "../route.ts";
import { call } from "../server.ts";
import { Heading, Search, Status, When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Empty, Problem } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";
import { download, ImportDialog } from "./transfer.tsx";

/** Its error names each job that could not start. */
async function startGroup(name: string): Promise<void> {
  const errors: string[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await call("startGroup", { name, after });
    errors.push(...items.flatMap((item) => ("error" in item ? `${item.job}: ${item.error}` : [])));
    after = next;
  } while (after !== undefined);
  if (errors.length > 0)
    throw new Error([`${several(errors.length, "job")} did not start. Any others did.`, ...errors].join("\n"));
}

function JobActions({ job, onError }: { job: JobSummary; onError: (error: Error | undefined) => void }): ReactNode {
  const { name, status, lastRun, submitted } = job;
  const { mutate, isPending } = useAction((work: () => Promise<unknown>) =>
    work().then(() => onError(undefined), onError),
  );
  const act = (work: () => Promise<unknown>): object => ({
    look: "quiet",
    busy: isPending,
    onClick: () => mutate(work),
  });
  return (
    <>
      {lastRun?.resumable && (
        <Button icon={RotateCw} label={`Resume ${name}`} {...act(() => call("resume", lastRun.runId))} />
      )}
      {lastRun && isUnderWay(status) ? (
        <Button icon={Square} label={`Stop ${name}`} {...act(() => call("stop", lastRun.runId))} />
      ) : (
        <Button
          icon={Play}
          label={`Run ${name}`}
          disabled={submitted === null}
          {...act(() => call("startJob", { name }))}
        />
      )}
      <Button look="quiet" icon={Pencil} label={`Edit ${name}`} onClick={() => go("edit", { name })} />
    </>
  );
}

function LastRun({ job: { lastRun } }: { job: JobSummary }): ReactNode {
  if (!lastRun) return null;
  return (
    <a className="plain" title={lastRun.error ?? undefined} href={href("run", { id: lastRun.runId })}>
      <When time={lastRun.startedAt} /> <span className="muted">· {lastRun.error ?? movedBy(lastRun)}</span>
      {lastRun.rowsDirty > 0 && <span className="warning"> · {count(lastRun.rowsDirty)} dirty</span>}
    </a>
  );
}

export function JobsPage({ group }: { group?: string }): ReactNode {
  const { stack } = useSetup();
  const [search, setSearch] = useState("");
  const [dialog, setDialog] = useState<"import" | "run">();
  const [error, setError] = useState<Error>();
  const groups = useWhole(useList("groups", { limit: 1000 })).items ?? [];
  const jobs = useList(
    "jobs",
    { group, search: useSettled(search) || undefined },
    { smooth: true, every: (items) => (items?.some(({ status }) => isUnderWay(status)) ? 1500 : 10_000) },
  );
  const exporting = useAction(() =>
    download(group ?? "ferryline-jobs", group === undefined ? {} : { groups: [group] }),
  );
  const total = groups.reduce((sum, { jobs }) => sum + jobs, 0);

  const columns: Column<JobSummary>[] = [
    {
      title: "Job",
      cell: ({ name, draft, declared }) => (
        <>
          <a href={href("job", { name })} title={name}>
            {name}
          </a>{" "}
          {draft && <span className="tag">draft</span>} {declared && <span className="tag">declared</span>}
        </>
      ),
    },
    { title: "Status", width: 120, cell: ({ status }) => <Status status={status} /> },
    { title: "From", look: "muted", cell: ({ source }) => source },
    { title: "To", look: "muted", cell: ({ destination }) => destination },
    { title: "Last run", width: "21%", cell: (job) => <LastRun job={job} /> },
    {
      // Only a stack keeps schedules.
      title: stack === null ? "Next, on a stack" : "Next run",
      width: 120,
      look: "muted",
      cell: ({ nextFiring }) => nextFiring && <When time={nextFiring} />,
    },
    { title: "Actions", width: 116, look: "actions", cell: (job) => <JobActions job={job} onError={setError} /> },
  ];
  const empty = search ? (
    <Empty icon={SearchX} title="No job matches">
      Names, groups and both ends were searched.
    </Empty>
  ) : (
    <Empty
      icon={Workflow}
      title="No jobs yet"
      actions={<Button onClick={() => go("edit")}>Build the first job</Button>}
    >
      A job moves tables or files from one link to another. Runs of job files and of <code>ferryline copy</code> are
      under <a href={href("runs")}>Runs</a>.
    </Empty>
  );
  return (
    <div className="beside">
      <nav className="groups" aria-label="Groups">
        {[{ name: undefined, jobs: total }, ...groups].map(({ name, jobs }) => (
          <a
            key={name ?? ""}
            href={href("", { group: name })}
            title={name}
            aria-current={name === group ? "page" : undefined}
          >
            <span>{name ?? "All jobs"}</span> <small>{count(jobs)}</small>
          </a>
        ))}
      </nav>
      <main className="page fill">
        <Heading title={group ?? "Jobs"} detail={<Search label="Search jobs" value={search} onChange={setSearch} />}>
          {group !== undefined && (
            <Button icon={Play} onClick={() => setDialog("run")}>
              Run group
            </Button>
          )}
          <Button icon={Upload} onClick={() => setDialog("import")}>
            Import
          </Button>
          <Button icon={Download} disabled={total === 0} busy={exporting.isPending} onClick={() => exporting.mutate()}>
            Export
          </Button>
          <Button look="primary" icon={Plus} onClick={() => go("edit")}>
            New job
          </Button>
        </Heading>
        <Problem error={error ?? exporting.error} />
        <Table key={group} label="Jobs" list={jobs} columns={columns} keyOf={({ name }) => name} empty={empty} />
      </main>
      {dialog === "import" && <ImportDialog onClose={() => setDialog(undefined)} />}
      {dialog === "run" && (
        <Confirm
          title={`Run ${group}?`}
          verb="Run all"
          work={() => startGroup(group!)}
          onClose={() => setDialog(undefined)}
        >
          Every submitted job of this group runs{stack === null && ", one after another"}.
        </Confirm>
      )}
    </div>
  );
}
