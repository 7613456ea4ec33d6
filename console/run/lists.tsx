// The lists of a run, one for each tab.
import { Inbox } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { TableCounts } from "../../lib/contracts/inspection.ts";
import type { DirtyRow, RunReport } from "../../lib/contracts/report.ts";
import type { FilesPage } from "../../lib/service/file-pages.ts";
import { count, isUnderWay, size } from "../format.ts";
import { useList } from "../queries.ts";
import { Value } from "../ui/bits.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";

export interface ListProps {
  report: RunReport;
}

/** Keeps a list fresh while its run is under way, and asks once more when it ends. */
export function following({ status }: RunReport): { every: () => number | false; epoch: unknown; smooth: true } {
  return { every: () => isUnderWay(status) && 2000, epoch: isUnderWay(status), smooth: true };
}

function counting(title: string, amount: (table: TableCounts) => number): Column<TableCounts> {
  return { title, width: 136, look: "number", cell: (table) => count(amount(table)) };
}

export function Tables({ report }: ListProps): ReactNode {
  const tables = useList("runTables", { runId: report.runId, limit: 1000 }, following(report));
  const loaded = tables.items?.reduce((sum, { rowsLoaded }) => sum + rowsLoaded, 0) ?? 0;
  const columns: Column<TableCounts>[] = [
    { title: "Source", cell: ({ source }) => source },
    { title: "Destination", cell: ({ destination }) => destination },
    {
      title: "Splits",
      width: 150,
      look: "number",
      cell: ({ splits }) => `${count(splits.done)} of ${count(splits.total)}`,
    },
    counting("Read", ({ rowsRead }) => rowsRead),
    counting("Loaded", ({ rowsLoaded }) => rowsLoaded),
    counting("Dirty", ({ rowsDirty }) => rowsDirty),
    counting("Skipped", ({ rowsSkipped }) => rowsSkipped),
    { title: "Data", width: 110, look: "number", cell: ({ bytesRead }) => size(bytesRead) },
  ];
  return (
    <>
      {!isUnderWay(report.status) && report.kind === "load" && loaded > report.rowsWritten && (
        <Notice tone="info">
          {report.status === "succeeded"
            ? "Publishing skipped some of the loaded rows, which is counted only for the whole run."
            : "Loaded rows show in the destination only once a run publishes them, and this one has not."}
        </Notice>
      )}
      <Table
        label="Tables"
        list={tables}
        columns={columns}
        empty={<Empty icon={Inbox} title="No table has been planned" />}
      />
    </>
  );
}

function placeOf({ table, file, line, byte }: DirtyRow): string {
  return [table ?? file, line && `line ${line}`, byte && `byte ${byte}`].filter(Boolean).join(", ");
}

export function DirtyRows({ report }: ListProps): ReactNode {
  const rows = useList("dirtyRows", { runId: report.runId }, { ...following(report), cursor: "from" });
  const [opened, setOpened] = useState<DirtyRow>();
  const columns: Column<DirtyRow>[] = [
    {
      title: "Where",
      width: "18%",
      cell: (dirty) => (
        <button type="button" className="link" title={placeOf(dirty)} onClick={() => setOpened(dirty)}>
          {placeOf(dirty)}
        </button>
      ),
    },
    { title: "Column", width: "11%", cell: ({ column }) => column },
    { title: "Reason", cell: ({ reason }) => reason },
    {
      title: "Row",
      width: "32%",
      look: "code",
      cell: ({ row }) => (typeof row === "string" ? row : JSON.stringify(Object.values(row))).slice(0, 300),
    },
  ];
  return (
    <>
      <Table
        label="Dirty rows"
        list={rows}
        columns={columns}
        empty={<Empty icon={Inbox} title="No dirty rows are kept" />}
      />
      {opened && (
        <Dialog wide title={placeOf(opened)} onClose={() => setOpened(undefined)}>
          <Notice tone="warning">
            {opened.column && `${opened.column}: `}
            {opened.reason}
          </Notice>
          {typeof opened.row === "string" ? (
            <pre>{opened.row}</pre>
          ) : (
            <dl className="record">
              {Object.entries(opened.row).map(([name, value]) => (
                <div key={name} className={name === opened.column ? "warning" : undefined}>
                  <dt>{name}</dt>
                  <dd>
                    <Value value={value} />
                  </dd>
                </div>
              ))}
            </dl>
          )}
        </Dialog>
      )}
    </>
  );
}

const FILE_COLUMNS: Column<FilesPage["files"][number]>[] = [
  { title: "File", cell: (file) => ("path" in file ? file.path : file.destination) },
  {
    title: "Outcome",
    width: "22%",
    cell: (file) =>
      "path" in file ? `${count(file.rows)} rows` : "reason" in file ? `failed: ${file.reason}` : file.outcome,
  },
  { title: "Size", width: 110, look: "number", cell: (file) => "bytes" in file && size(file.bytes) },
  { title: "MD5", width: 290, look: "code", cell: (file) => "md5" in file && file.md5 },
];

export function Files({ report }: ListProps): ReactNode {
  const files = useList(
    "files",
    { runId: report.runId },
    { ...following(report), cursor: "from", itemsOf: (page) => page.files },
  );
  const empty = (
    <Empty icon={Inbox} title="No files">
      Each file that a run publishes or copies is listed here, with its MD5.
    </Empty>
  );
  return <Table label="Files" list={files} columns={FILE_COLUMNS} empty={empty} />;
}
