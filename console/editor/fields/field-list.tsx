import { GripVertical, LoaderCircle, Plus, Trash2, Undo2, WandSparkles } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import type { FieldsPreview } from "../../../lib/contracts/inspection.ts";
import { several } from "../../format.ts";
import type { Options } from "../../forms/schema.ts";
import { Search } from "../../ui/bits.tsx";
import { Button } from "../../ui/button.tsx";
import { Notice } from "../../ui/states.tsx";
import type { FieldsProps } from "../step.ts";
import { AddDialog, ConverterDialog } from "./dialogs.tsx";
import { COLUMNS_LIST, dragging, FieldRow, labelOf } from "./field-row.tsx";
import { added, moved, remapped, removed, removedColumns, restored, type Row } from "./mapping.ts";
import { changesFor, mappingOf, rowsIn } from "./scope.ts";
import type { Previewing } from "./use-preview.ts";

export function FieldList({
  preview,
  error,
  isBehind,
  isLoading,
  step,
}: Previewing & { preview: FieldsPreview; step: FieldsProps }): ReactNode {
  const { document, table } = step;
  const mapping = mappingOf(document, table);
  const [search, setSearch] = useState("");
  const [selected, setSelected] = useState<string[]>([]);
  const [dialog, setDialog] = useState<Row[] | "add">();
  const list = useRef<HTMLDivElement>(null);

  const rows = rowsIn(document, table, preview);
  const shown = rows.filter((row) => `${labelOf(row)}\n${row.target}`.toLowerCase().includes(search.toLowerCase()));
  const editable = shown.filter(({ isShared }) => !isShared);
  const chosen = editable.filter(({ id }) => selected.includes(id));
  const unfilled = (preview.destinationColumns ?? []).filter(({ name }) => !rows.some(({ target }) => target === name));
  const excluded = removedColumns(mapping, rows, preview);
  const set = (next: Options): void => step.change(changesFor(document, table, next));

  // An existing table's columns are swapped between fields. A new table has none, so its fields are put in order.
  const drop = (target: string, onto: Row): void => {
    const dragged = rows.find((row) => row.target === target);
    if (dragged === onto || (preview.destinationColumns && (onto.isShared || dragged?.isShared))) return;
    set(
      preview.destinationColumns || !dragged
        ? remapped(mapping, rows, onto, target)
        : moved(mapping, rows, dragged, rows.indexOf(onto)),
    );
  };
  const stepBy = (row: Row, by: number): void => {
    const neighbour = shown[shown.indexOf(row) + by];
    if (!neighbour) return;
    flushSync(() => drop(row.target, neighbour));
    list.current!.querySelector<HTMLElement>(`[data-grip="${CSS.escape(row.target)}"]`)?.focus();
  };
  const remove = (gone: Row[]): void => {
    setSelected([]);
    set(removed(mapping, rows, gone));
  };
  const problem = error?.message ?? preview.problem;
  return (
    <>
      <div className="row wrap">
        <Search label="Search fields" value={search} onChange={setSearch} />
        <span className="row grow muted">
          {chosen.length > 0 ? `${chosen.length} selected` : several(rows.length, "field")}{" "}
          {isLoading && <LoaderCircle className="spin" />}
        </span>
        <Button icon={WandSparkles} disabled={chosen.length === 0} onClick={() => setDialog(chosen)}>
          Convert
        </Button>
        <Button icon={Trash2} disabled={chosen.length === 0} onClick={() => remove(chosen)}>
          Remove
        </Button>
        <Button icon={Plus} onClick={() => setDialog("add")}>
          Add field
        </Button>
      </div>
      <div ref={list} className={`fields ${isBehind ? "behind" : ""}`} aria-busy={isLoading}>
        <div className="field head">
          <input
            type="checkbox"
            aria-label="Select all fields"
            checked={chosen.length > 0 && chosen.length === editable.length}
            onChange={({ target }) => setSelected(target.checked ? shown.map(({ id }) => id) : [])}
          />
          <span>Source</span> <span>Converters</span> <span />{" "}
          <span>{preview.destinationColumns ? "Destination" : "Destination (new)"}</span>
        </div>
        {shown.map((row) => (
          <FieldRow
            key={row.id}
            row={row}
            preview={preview}
            isSelected={selected.includes(row.id)}
            onSelect={(isSelected) =>
              setSelected(isSelected ? [...selected, row.id] : selected.filter((id) => id !== row.id))
            }
            onRemap={(target) => set(remapped(mapping, rows, row, target))}
            onDrop={(target) => drop(target, row)}
            onStep={(by) => stepBy(row, by)}
            onConvert={() => setDialog([row])}
            onRemove={() => remove([row])}
          />
        ))}
      </div>
      <datalist id={COLUMNS_LIST}>
        {preview.destinationColumns?.map(({ name, type }) => (
          <option key={name} value={name}>
            {type}
          </option>
        ))}
      </datalist>
      {unfilled.length > 0 && (
        <div className="row wrap" role="group" aria-label="Unfilled columns">
          <span className="muted">Nothing fills these. Drag one onto a field:</span>
          {unfilled.map(({ name, type }) => (
            <span key={name} className="chip" {...dragging(name)}>
              <GripVertical /> {name} <span className="type">{type}</span>
            </span>
          ))}
        </div>
      )}
      {excluded.length > 0 && (
        <div className="row wrap">
          <span className="muted">Removed:</span>
          {excluded.map((name) => (
            <Button key={name} icon={Undo2} label={`Restore ${name}`} onClick={() => set(restored(mapping, name))}>
              {name}
            </Button>
          ))}
        </div>
      )}
      {problem && <Notice tone="warning">{problem}</Notice>}
      {dialog === "add" && (
        <AddDialog onAdd={(entry) => set(added(mapping, [entry]))} onClose={() => setDialog(undefined)} />
      )}
      {Array.isArray(dialog) && <ConverterDialog {...step} rows={dialog} onClose={() => setDialog(undefined)} />}
    </>
  );
}
