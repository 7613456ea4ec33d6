import { ChevronRight, File, Folder, FolderOpen, Table2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { FolderItem } from "../../lib/contracts/inspection.ts";
import { literal, patternFor } from "../../lib/job/literal.ts";
import type { BrowseRequest } from "../../lib/service/inspect/operations.ts";
import { size } from "../format.ts";
import { asText } from "../forms/schema.ts";
import { useList, useSettled } from "../queries.ts";
import { Search, When } from "../ui/bits.tsx";
import { Button } from "../ui/button.tsx";
import { Empty } from "../ui/states.tsx";
import { Table, type Column } from "../ui/table.tsx";

const PAGE = 500;

interface TablesProps {
  place: BrowseRequest;
  many?: boolean;
  chosen: unknown[];
  /** The name comes as a job must write it. */
  onChoose: (name: string, isChosen: boolean) => void;
}

export function TableBrowser({ place, many, chosen, onChoose }: TablesProps): ReactNode {
  const [search, setSearch] = useState("");
  const tables = useList("linkTables", { ...useSettled(place), limit: PAGE, search: useSettled(search) || undefined });
  const written = many ? patternFor : literal;
  const cell = (name: string): ReactNode => (
    <label className="row">
      <input
        type={many ? "checkbox" : "radio"}
        name="table"
        checked={chosen.includes(written(name))}
        onChange={({ target }) => onChoose(written(name), target.checked)}
      />
      <span className="value">{name}</span>
    </label>
  );
  return (
    <div className="browser">
      <Search label="Search tables" value={search} onChange={setSearch} />
      <Table
        label="Tables"
        list={tables}
        columns={[{ title: "Table", cell }]}
        empty={<Empty icon={Table2} title={search ? "No table matches" : "No tables here"} />}
      />
    </div>
  );
}

interface FolderProps {
  place: BrowseRequest;
  path: unknown;
  /** Entering a folder chooses it. Undefined stands for the link's own. */
  onChoose: (path: string | undefined) => void;
}

export function FolderBrowser({ place, path, onChoose }: FolderProps): ReactNode {
  // As far as the path is plain text: no macro, and not a list.
  const plain = typeof path === "string" ? path.replace(/(?<!\$)\$\{.*/s, "").replaceAll("$${", () => "${") : "";
  const folder = useSettled(plain.slice(0, plain.lastIndexOf("/") + 1));
  const items = useList("linkFolder", { ...useSettled(place), folder, limit: PAGE });
  const steps = folder.split(/(?<=\/)/).filter(Boolean);
  const choose = (next: string): void => onChoose(literal(next) || undefined);

  const columns: Column<FolderItem>[] = [
    {
      title: "Name",
      cell: ({ name }) => (
        <Button
          look="quiet"
          icon={name.endsWith("/") ? Folder : File}
          aria-pressed={asText(path) === literal(folder + name)}
          onClick={() => choose(folder + name)}
        >
          {name}
        </Button>
      ),
    },
    { title: "Size", width: 100, look: "number", cell: ({ bytes }) => bytes !== undefined && size(bytes) },
    { title: "Changed", width: 140, look: "muted", cell: ({ modified }) => modified && <When time={modified} /> },
  ];
  return (
    <div className="browser">
      <nav className="row crumbs" aria-label="Folders">
        <Button look="quiet" icon={FolderOpen} onClick={() => choose("")}>
          Top
        </Button>
        {steps.map((step, index) => (
          <Button
            key={index}
            look="quiet"
            icon={ChevronRight}
            onClick={() => choose(steps.slice(0, index + 1).join(""))}
          >
            {step}
          </Button>
        ))}
      </nav>
      <Table
        key={folder}
        label="Files and folders"
        list={items}
        columns={columns}
        empty={<Empty icon={FolderOpen} title="Nothing to list here" />}
      />
    </div>
  );
}
