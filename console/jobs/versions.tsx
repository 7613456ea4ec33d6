import { Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { SavedJob, Version } from "../../lib/contracts/catalogue.ts";
import { useAction, useCall, useList } from "../queries.ts";
import { call } from "../server.ts";
import { When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Awaiting, Problem } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";

const LINE_LOOKS: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

function Diff({ name, from, to }: { name: string; from?: number; to: number }): ReactNode {
  const { data, error } = useCall("diff", { name, from, to });
  if (!data) return <Awaiting error={error} />;
  if (data.diff === "") return <p className="loading">The two versions are the same.</p>;
  // Its first two lines only name the versions.
  const lines = data.diff.trimEnd().split("\n").slice(2);
  return (
    <pre className="diff" tabIndex={0} aria-label="Differences">
      {lines.map((line, index) => (
        <div key={index} className={LINE_LOOKS[line.charAt(0)]}>
          {line}
        </div>
      ))}
    </pre>
  );
}

export function Versions({ job }: { job: SavedJob }): ReactNode {
  const { name } = job;
  const versions = useList("versions", { name });
  const [chosen, setChosen] = useState(job.version);
  const [againstNewest, setAgainstNewest] = useState(false);
  const rollBack = useAction(() => call("rollBackJob", { name, version: chosen }));
  const columns: Column<Version>[] = [
    {
      title: "Version",
      width: 170,
      cell: ({ version, draft }) => (
        <label className="row">
          <input type="radio" name="version" checked={version === chosen} onChange={() => setChosen(version)} /> Version{" "}
          {version}
          {version === job.submitted ? (
            <span className="tag accent">in use</span>
          ) : (
            draft && <span className="tag">draft</span>
          )}
        </label>
      ),
    },
    { title: "Saved", width: 120, look: "muted", cell: ({ savedAt }) => <When time={savedAt} /> },
    { title: "Note", look: "muted", cell: ({ note }) => note },
  ];
  return (
    <div className="halves">
      <Table label="Versions" list={versions} columns={columns} empty={null} />
      <section className="card stack">
        <div className="row">
          <select
            aria-label="Compare"
            className="fit"
            value={String(againstNewest)}
            onChange={(event) => setAgainstNewest(event.target.value === "true")}
          >
            <option value="false">What version {chosen} changed</option>
            <option value="true">What rolling back would change</option>
          </select>
          <span className="grow" />
          <Button
            icon={Undo2}
            disabled={chosen === job.version || job.declared}
            busy={rollBack.isPending}
            onClick={() => rollBack.mutate()}
          >
            Roll back to version {chosen}
          </Button>
        </div>
        <Problem error={rollBack.error} />
        <Diff name={name} from={againstNewest ? (job.submitted ?? job.version) : undefined} to={chosen} />
      </section>
    </div>
  );
}
