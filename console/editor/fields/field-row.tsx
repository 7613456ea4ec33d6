import { ArrowRight, GripVertical, KeyRound, WandSparkles, X } from "lucide-react";
import { useState, type DragEvent, type KeyboardEvent, type ReactNode } from "react";
import type { FieldsPreview } from "../../../lib/contracts/inspection.ts";
import { asText, isOptions } from "../../forms/schema.ts";
import { Button } from "../../ui/button.tsx";
import { Remarks } from "../../ui/remarks.tsx";
import type { Tone } from "../../ui/states.tsx";
import { risksOf } from "../step.ts";
import { convertersOf, type Row } from "./mapping.ts";
import { Samples } from "./samples.tsx";

const DRAGGED = "application/x-ferryline-column";
export const COLUMNS_LIST = "destination-columns";

export function dragging(target: string): { draggable: true; onDragStart: (event: DragEvent) => void } {
  return { draggable: true, onDragStart: (event) => event.dataTransfer.setData(DRAGGED, target) };
}

export function labelOf({ column, entry }: Row): string {
  if (column) return column.name;
  return "value" in entry ? JSON.stringify(entry.value) : asText(entry.sql ?? entry.origin ?? entry.from);
}

function addedKind({ entry }: Row): string {
  return "value" in entry ? "constant" : "sql" in entry ? "SQL" : "origin" in entry ? "origin" : "no such column";
}

function remarksOf({ field, isShared }: Row, { rejects, destinationColumns }: FieldsPreview): [Tone, string][] {
  if (!field) return [];
  const reject = rejects.find(
    ({ column }) => column === field.name || (column !== undefined && column === field.to?.name),
  );
  const isStranger = !field.to && destinationColumns?.every(({ name }) => name !== field.name);
  const warnings = [
    ...(isStranger ? ["The destination has no such column."] : []),
    ...field.sensitive.map((rule) => `Looks like sensitive data (${rule}). Mask, hash or remove it.`),
    ...risksOf(field),
  ];
  return [
    ...(isShared ? [["info", "Set for every table, under Mapping rules."] as [Tone, string]] : []),
    ...warnings.map((text): [Tone, string] => ["warning", text]),
    ...(reject ? [["bad", `In the sample: ${reject.reason}`] as [Tone, string]] : []),
  ];
}

interface Props {
  row: Row;
  preview: FieldsPreview;
  isSelected: boolean;
  onSelect: (isSelected: boolean) => void;
  onRemap: (target: string) => void;
  /** Is given the name of the destination column that was dropped here. */
  onDrop: (target: string) => void;
  onStep: (by: -1 | 1) => void;
  onConvert: () => void;
  onRemove: () => void;
}

export function FieldRow({ row, preview, isSelected, ...on }: Props): ReactNode {
  const { column, field, target, isShared } = row;
  const label = labelOf(row);
  const [typed, setTyped] = useState<string>();
  const [isOver, setOver] = useState(false);
  const commit = (): void => {
    if (typed !== undefined && typed !== target) on.onRemap(typed);
    setTyped(undefined);
  };
  const step = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    on.onStep(event.key === "ArrowUp" ? -1 : 1);
  };
  const converters = convertersOf(row).map((each) => (isOptions(each) ? Object.keys(each).join() : asText(each)));
  return (
    <div
      className={`field ${isSelected ? "selected" : ""} ${isOver ? "over" : ""}`}
      role="group"
      aria-label={`Field ${label}`}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && (event.preventDefault(), setOver(true))}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => (event.preventDefault(), setOver(false), on.onDrop(event.dataTransfer.getData(DRAGGED)))}
    >
      <input
        type="checkbox"
        aria-label={`Select ${label}`}
        checked={isSelected && !isShared}
        disabled={isShared}
        onChange={(event) => on.onSelect(event.target.checked)}
      />
      <div>
        <div className="named">
          <strong title={label}>{label}</strong>{" "}
          {column?.isKey && <KeyRound role="img" aria-hidden={false} aria-label="key" />}
          <span className="type" title={column?.type}>
            {column?.type ?? addedKind(row)}
          </span>
        </div>
        <Samples of={column} />
      </div>
      <Button
        look="quiet"
        icon={converters.length > 0 ? WandSparkles : ArrowRight}
        label={`Converters of ${label}`}
        disabled={isShared}
        data-set={converters.length > 0}
        onClick={on.onConvert}
      >
        <span>{converters.join(", ") || "as is"}</span>
      </Button>
      <span
        className="grip"
        role="button"
        tabIndex={0}
        data-grip={target}
        aria-label={`Move ${target}`}
        title="Drag, or use the up and down arrows"
        onKeyDown={step}
        {...dragging(target)}
      >
        <GripVertical />
      </span>
      <div>
        <div className="named">
          <input
            aria-label={`Destination of ${label}`}
            disabled={isShared}
            list={COLUMNS_LIST}
            autoComplete="off"
            spellCheck={false}
            value={typed ?? target}
            onChange={(event) => setTyped(event.target.value)}
            onBlur={commit}
            onKeyDown={({ key }) => (key === "Enter" ? commit() : key === "Escape" && setTyped(undefined))}
          />
          <span className="type" title={field?.to?.type}>
            {field?.to?.type}
          </span>
        </div>
        <Samples of={field} />
      </div>
      <Button look="quiet" icon={X} label={`Remove ${label}`} disabled={isShared} onClick={on.onRemove} />
      <Remarks remarks={remarksOf(row, preview)} />
    </div>
  );
}
