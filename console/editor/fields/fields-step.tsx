import { Columns3, GripVertical, LoaderCircle, Plus, Trash2, Undo2, WandSparkles } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import type { FieldsPreview } from "../../../lib/contracts/inspection.ts";
import { several } from "../../format.ts";
import { Fold, OptionsForm } from "../../forms/options-form.tsx";
import { asOptions, propertiesOf, unlessEmpty, type Options } from "../../forms/schema.ts";
import { useSetup } from "../../queries.ts";
import { Search } from "../../ui/bits.tsx";
import { Button } from "../../ui/button.tsx";
import { Awaiting, Empty, Notice } from "../../ui/states.tsx";
import type { StepProps } from "../step.ts";
import { AddDialog, ConverterDialog } from "./dialogs.tsx";
import { COLUMNS_LIST, dragging, FieldRow, labelOf } from "./field-row.tsx";
import { added, moved, remapped, removed, removedColumns, restored, rowsOf, type Row } from "./mapping.ts";
import { usePreview, type Previewing } from "./use-preview.ts";

function Mapping({
  preview,
  error,
  isBehind,
  isLoading,
  step,
}: Previewing & { preview: FieldsPreview; step: StepProps }): ReactNode {
  const mapping = asOptions(step.document.mapping);
  const [search, setSearch] = useState("");
  const [selected, setSelected] = useState<string[]>([]);
  const [dialog, setDialog] = useState<Row[] | "add">();
  const list = useRef<HTMLDivElement>(null);

  const rows = rowsOf(mapping, preview);
  const shown = rows.filter((row) => `${labelOf(row)}\n${row.target}`.toLowerCase().includes(search.toLowerCase()));
  const chosen = shown.filter(({ id }) => selected.includes(id));
  const unfilled = (preview.destinationColumns ?? []).filter(({ name }) => !rows.some(({ target }) => target === name));
  const excluded = removedColumns(mapping, rows, preview);
  const set = (next: Options): void => step.change({ mapping: unlessEmpty(next) });

  // An existing table's columns are swapped between fields. A new table has none, so its fields are put in order.
  const drop = (target: string, onto: Row): void => {
    const dragged = rows.find((row) => row.target === target);
    if (dragged === onto) return;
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
            checked={chosen.length > 0 && chosen.length === shown.length}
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

function OneTable(step: StepProps): ReactNode {
  const { preview, ...state } = usePreview(step.document, step.baseFolder);
  if (!preview) return <Awaiting error={state.error} />;
  if (!preview.copiesFiles) return <Mapping {...state} preview={preview} step={step} />;
  return (
    <Empty icon={Columns3} title="Files are copied byte for byte">
      To map their fields, give the source a format such as csv.
    </Empty>
  );
}

export function FieldsStep(step: StepProps): ReactNode {
  const { document, change } = step;
  const schema = propertiesOf(useSetup().jobSchema).mapping!;
  if (!document.source || !document.destination) {
    return (
      <Empty icon={Columns3} title="No fields yet">
        Choose a source and a destination first.
      </Empty>
    );
  }
  const isMany = "tables" in asOptions(document.source);
  return (
    <>
      {isMany ? (
        <Notice tone="info">
          Each table's fields go by name. The rules below apply to every table, and Per table, under Options, to single
          ones.
        </Notice>
      ) : (
        <OneTable {...step} />
      )}
      <Fold
        title="Mapping rules"
        help="Matching by name or position, letter case, and pairs as text."
        startsOpen={isMany}
      >
        <OptionsForm schema={schema} value={document.mapping} onChange={(mapping) => change({ mapping })} />
      </Fold>
    </>
  );
}
