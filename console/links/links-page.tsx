import { Cable, Pencil, PlugZap, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { SavedLink } from "../../lib/contracts/catalogue.ts";
import { asOptions } from "../forms/schema.ts";
import { useAction, useSetup } from "../queries.ts";
import { call } from "../server.ts";
import { Heading, When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Empty, Notice, Problem } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";
import { kindOf, urlOf, useLinks } from "./kinds.ts";
import { LinkDialog } from "./link-dialog.tsx";

export function LinksPage(): ReactNode {
  const { kinds } = useSetup();
  const links = useLinks();
  const [editing, setEditing] = useState<{ saved?: SavedLink }>();
  const [deleting, setDeleting] = useState<string>();
  const test = useAction((name: string) => call("checkLink", { name }));

  const columns: Column<SavedLink>[] = [
    {
      title: "Name",
      width: "22%",
      cell: ({ name, declared, document }) => (
        <>
          <strong>{name}</strong> {declared && <span className="tag">declared</span>}{" "}
          {asOptions(document).readOnly === true && <span className="tag">read only</span>}
        </>
      ),
    },
    { title: "Kind", width: 160, cell: ({ document }) => kindOf(kinds, document)?.title },
    { title: "URL", look: "code", cell: ({ document }) => urlOf(document) },
    { title: "Saved", width: 140, look: "muted", cell: ({ savedAt }) => <When time={savedAt} /> },
    {
      title: "Actions",
      width: 124,
      look: "actions",
      cell: (saved) => {
        const { name, declared } = saved;
        return (
          <>
            <Button
              look="quiet"
              icon={PlugZap}
              label={`Test ${name}`}
              busy={test.isPending && test.variables === name}
              onClick={() => test.mutate(name)}
            />
            <Button
              look="quiet"
              icon={Pencil}
              label={`Edit ${name}`}
              disabled={declared}
              onClick={() => setEditing({ saved })}
            />
            <Button
              look="quiet"
              icon={Trash2}
              label={`Delete ${name}`}
              disabled={declared}
              onClick={() => setDeleting(name)}
            />
          </>
        );
      },
    },
  ];
  return (
    <main className="page fill">
      <Heading title="Links" detail="Where jobs read and write. Only references to secrets are stored.">
        <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
          New link
        </Button>
      </Heading>
      <Problem error={test.error} />
      {test.data && (
        <Notice tone={test.data.reachable ? "good" : "bad"}>
          {test.variables}: {test.data.error ?? "connected."}
        </Notice>
      )}
      <Table
        label="Links"
        list={links}
        columns={columns}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={Cable} title="No links yet">
            A link names a database or a file store once, for any number of jobs.
          </Empty>
        }
      />
      {editing && <LinkDialog saved={editing.saved} onClose={() => setEditing(undefined)} />}
      {deleting !== undefined && (
        <Confirm
          title={`Delete ${deleting}?`}
          verb="Delete link"
          work={() => call("deleteLink", { name: deleting })}
          onClose={() => setDeleting(undefined)}
        >
          Nothing changes in the system that it points to.
        </Confirm>
      )}
    </main>
  );
}
