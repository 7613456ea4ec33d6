import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import type { RunReport } from "../../lib/contracts/report.ts";
import { count, duration, isUnderWay, movedBy, secondsOf } from "../format.ts";
import { useList } from "../queries.ts";
import { href } from "../route.ts";
import { Heading, Status, When } from "../ui/bits.tsx";
import { Empty } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";

function tookOf(report: RunReport): string | undefined {
  const seconds = secondsOf(report);
  return seconds === undefined ? undefined : duration(seconds);
}

const COLUMNS: Column<RunReport>[] = [
  { title: "Run", width: 230, look: "code", cell: ({ runId }) => <a href={href("run", { id: runId })}>{runId}</a> },
  { title: "Job", cell: ({ job, kind }) => (kind === "verify" ? `${job} (verify)` : job) },
  { title: "Status", width: 120, cell: ({ status }) => <Status status={status} /> },
  { title: "Started", width: 130, look: "muted", cell: ({ startedAt }) => <When time={startedAt} /> },
  { title: "Time", width: 110, look: "number", cell: tookOf },
  { title: "Moved", width: 180, look: "number", cell: movedBy },
  {
    title: "Dirty",
    width: 80,
    look: "number",
    cell: ({ rowsDirty }) => rowsDirty > 0 && <span className="warning">{count(rowsDirty)}</span>,
  },
  { title: "Error", look: "muted", cell: ({ error }) => error },
];

export function RunsTable({ job }: { job?: string }): ReactNode {
  const runs = useList(
    "runs",
    { job, limit: 50 },
    { every: (items) => (items?.some(({ status }) => isUnderWay(status)) ? 1500 : 10_000) },
  );
  const empty = (
    <Empty icon={Activity} title="No runs yet">
      Runs show here as soon as they start, from this page or from the command line.
    </Empty>
  );
  const columns = COLUMNS.filter(({ title }) => job === undefined || title !== "Job");
  return <Table label="Runs" list={runs} columns={columns} keyOf={({ runId }) => runId} empty={empty} />;
}

export function RunsPage(): ReactNode {
  return (
    <main className="page fill">
      <Heading title="Runs" detail="Newest first" />
      <RunsTable />
    </main>
  );
}
