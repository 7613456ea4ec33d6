import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import type { LogLine } from "../../lib/contracts/log.ts";
import { useList } from "../queries.ts";
import { Empty } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";
import { following, type ListProps } from "./lists.tsx";

const TONES = { info: "muted", warn: "warning", error: "bad" };

const COLUMNS: Column<LogLine>[] = [
  {
    title: "Time",
    width: 110,
    look: "code",
    cell: ({ time }) => <time title={time}>{new Date(time).toLocaleTimeString("en-GB")}</time>,
  },
  { title: "Level", width: 80, cell: ({ level }) => <span className={TONES[level]}>{level}</span> },
  { title: "Message", cell: ({ message }) => message },
];

export function Log({ report }: ListProps): ReactNode {
  const lines = useList("logs", { runId: report.runId, limit: 1000 }, following(report));
  return (
    <Table label="Log" list={lines} columns={COLUMNS} empty={<Empty icon={Inbox} title="Nothing has been logged" />} />
  );
}
