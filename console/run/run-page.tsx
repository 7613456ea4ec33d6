import { Pencil, RotateCw, Square, Trash2 } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import type { RunReport } from "../../lib/contracts/report.ts";
import { count, isUnderWay } from "../format.ts";
import { useAction, useCall } from "../queries.ts";
import { go, href } from "../route.ts";
import { call } from "../server.ts";
import { Heading, Status, When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Remarks } from "../ui/remarks.tsx";
import { Awaiting, Notice, Problem } from "../ui/states.tsx";
import { Tabs, type Tab } from "../ui/tabs.tsx";
import { DirtyRows, Files, Tables } from "./lists.tsx";
import { Log } from "./log.tsx";
import { Overview } from "./overview.tsx";
import { VerifyResult } from "./verification.tsx";

/** What most likely went wrong comes first. */
function tabsOf(report: RunReport): (Tab | false)[] {
  const { verification, rowsDirty, filesWritten, filesSkipped, notes, consistency, kind } = report;
  const remarks = [...notes, ...(consistency ? [`Consistency: ${consistency}.`] : [])];
  return [
    verification !== undefined && { title: "Verify", content: <VerifyResult verification={verification} /> },
    rowsDirty > 0 &&
      kind === "load" && { title: "Dirty rows", badge: count(rowsDirty), content: <DirtyRows report={report} /> },
    { title: "Tables", content: <Tables report={report} /> },
    kind === "load" && {
      title: "Files",
      badge: filesWritten + filesSkipped > 0 ? count(filesWritten + filesSkipped) : undefined,
      content: <Files report={report} />,
    },
    { title: "Log", content: <Log report={report} /> },
    remarks.length > 0 && {
      title: "Notes",
      badge: notes.length || undefined,
      content: <Remarks remarks={remarks.map((note) => ["info", note])} />,
    },
  ];
}

/** An error names its own fix. This adds what the page offers. */
function adviceFor({ resumable, errorKind, rowsDirty, kind }: RunReport): string | undefined {
  if (resumable) return "Once the cause is gone, Resume moves only what is left. A change to the job takes a new run.";
  if (kind !== "load" || errorKind !== "data" || rowsDirty === 0) return undefined;
  return "Mend the dirty rows below, convert their fields, or raise the limit under Options, Dirty. Then run the job again.";
}

export function RunPage({ runId }: { runId: string }): ReactNode {
  const {
    data: report,
    error,
    refetch,
  } = useCall("status", runId, { every: (latest) => isUnderWay(latest?.status) && 1000 });
  const isLive = isUnderWay(report?.status);
  const live = useCall("live", runId, { every: () => isLive && 500, epoch: isLive, smooth: true }).data;
  // This console knows at once when a run that it drives has ended.
  useEffect(() => (live?.isDriven ? () => void refetch() : undefined), [live?.isDriven, refetch]);
  const isSaved = useCall("job", { name: report?.job ?? "" }, { enabled: report !== undefined }).isSuccess;
  const action = useAction<"stop" | "resume">((name) => call(name, runId));
  const [tab, setTab] = useState<string>();
  const [isDiscarding, setDiscarding] = useState(false);
  if (!report)
    return (
      <main className="page">
        <Awaiting error={error} />
      </main>
    );

  const { job, status, kind, resumable, startedAt } = report;
  const detail = (
    <>
      <Status status={status} /> {kind === "verify" && <span className="tag">verify</span>}
      <span>
        started <When time={startedAt} />
      </span>{" "}
      <code>{runId}</code>
    </>
  );
  return (
    <main className="page run">
      <Heading title={job} detail={detail}>
        <a className="button" href={href("job", { name: job })}>
          All its runs
        </a>
        {isSaved && (
          <Button icon={Pencil} onClick={() => go("edit", { name: job })}>
            Edit job
          </Button>
        )}
        {resumable && (
          <Button icon={Trash2} onClick={() => setDiscarding(true)}>
            Discard
          </Button>
        )}
        {resumable && (
          <Button look="primary" icon={RotateCw} busy={action.isPending} onClick={() => action.mutate("resume")}>
            Resume
          </Button>
        )}
        {isLive && (
          <Button icon={Square} busy={action.isPending} onClick={() => action.mutate("stop")}>
            Stop
          </Button>
        )}
      </Heading>
      <Problem error={error ?? action.error} />
      {report.error && (
        <Notice tone="bad">
          {report.error} <p className="muted">{adviceFor(report)}</p>
        </Notice>
      )}
      {live?.notice && <Notice tone="info">{live.notice}</Notice>}
      <Overview report={report} live={live} />
      <Tabs label="Run" tabs={tabsOf(report)} chosen={tab} onChoose={setTab} />
      {isDiscarding && (
        <Confirm
          title="Discard this run's work?"
          verb="Discard"
          work={() => call("discard", runId)}
          onClose={() => setDiscarding(false)}
        >
          What it has staged is removed, and it can no longer be resumed.
        </Confirm>
      )}
    </main>
  );
}
