import { ArrowUp, Plus, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Schema } from "../../../cli/console/protocol.ts";
import { Control } from "../../forms/control.tsx";
import { Help, OptionsForm } from "../../forms/options-form.tsx";
import {
  asText,
  choicesOf,
  formsOf,
  isOptions,
  propertiesOf,
  shapeOf,
  titleOf,
  withOptions,
  type Options,
} from "../../forms/schema.ts";
import { useSetup } from "../../queries.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Notice } from "../../ui/states.tsx";
import type { FieldsProps } from "../step.ts";
import { labelOf } from "./field-row.tsx";
import { converted, convertersOf, type Row } from "./mapping.ts";
import { Samples } from "./samples.tsx";
import { changesFor, mappingOf, rowsIn } from "./scope.ts";
import { usePreview } from "./use-preview.ts";

/** That of one entry of `mapping.fields`. */
function useFieldSchema(): Schema {
  const fields = propertiesOf(propertiesOf(useSetup().jobSchema).mapping).fields!;
  const list = formsOf(fields).find(({ items }) => items)!;
  return formsOf(list.items as Schema).find(({ properties }) => properties)!;
}

/** Each converter by name, with the schema of its options if it has any. */
function useConverters(): Map<string, Schema | undefined> {
  const forms = formsOf(propertiesOf(useFieldSchema()).convert!.items as Schema);
  const bare = forms.flatMap(choicesOf).map((name) => [asText(name), undefined] as const);
  return new Map<string, Schema | undefined>([...bare, ...forms.flatMap((form) => Object.entries(propertiesOf(form)))]);
}

function blankConverter(name: string, schema: Schema | undefined): unknown {
  if (!schema) return name;
  return {
    [name]: shapeOf(schema) === "text" ? "" : Object.fromEntries((schema.required ?? []).map((option) => [option, ""])),
  };
}

export function ConverterDialog({
  rows,
  onClose,
  document,
  change,
  baseFolder,
  table,
}: FieldsProps & { rows: Row[]; onClose: () => void }): ReactNode {
  const converters = useConverters();
  // Fields whose converters differ keep their own, and get the new ones after them.
  const areAlike = new Set(rows.map((row) => JSON.stringify(convertersOf(row)))).size === 1;
  const [chain, setChain] = useState(areAlike ? convertersOf(rows[0]!) : []);
  const tried = useMemo(() => {
    const mapping = converted(mappingOf(document, table), rows, (row) =>
      areAlike ? chain : [...convertersOf(row), ...chain],
    );
    return withOptions(document, changesFor(document, table, mapping));
  }, [document, table, rows, chain, areAlike]);
  const { preview, error, isBehind } = usePreview(tried, baseFolder, table);
  const shown = preview ? rowsIn(tried, table, preview).filter(({ id }) => rows.some((row) => row.id === id)) : rows;
  const problem = error?.message ?? (preview?.fields.length === 0 ? preview.problem : null);

  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" type="submit">
        Apply
      </Button>
    </>
  );
  const title = rows.length === 1 ? `Convert ${labelOf(rows[0]!)}` : `Convert ${rows.length} fields`;
  return (
    <Dialog
      wide
      title={title}
      footer={footer}
      onClose={onClose}
      onSubmit={() => (change({ mapping: tried.mapping, perTable: tried.perTable }), onClose())}
    >
      {!areAlike && (
        <Notice tone="info">These fields have different converters. What you add here comes after them.</Notice>
      )}
      {chain.map((converter, index) => {
        const [name = "", options] = isOptions(converter) ? (Object.entries(converter)[0] ?? []) : [asText(converter)];
        const schema = converters.get(name);
        const set = (next: unknown): void =>
          setChain(chain.with(index, next === undefined ? blankConverter(name, schema) : { [name]: next }));
        return (
          <section key={`${index} ${name}`} className="card stack">
            <div className="row">
              <h3>
                {index + 1}. {titleOf(name)}
              </h3>
              <div className="grow">
                <Help text={schema?.description} />
              </div>
              {index > 0 && (
                <Button
                  look="quiet"
                  icon={ArrowUp}
                  label={`Apply ${name} earlier`}
                  onClick={() => setChain(chain.toSpliced(index - 1, 2, converter, chain[index - 1]))}
                />
              )}
              <Button
                look="quiet"
                icon={X}
                label={`Remove ${name}`}
                onClick={() => setChain(chain.toSpliced(index, 1))}
              />
            </div>
            {schema && <Control schema={schema} name={titleOf(name)} value={options} onChange={set} />}
          </section>
        );
      })}
      <div className="row wrap" role="group" aria-label="Add a converter">
        {[...converters].map(([name, schema]) => (
          <Button key={name} icon={Plus} onClick={() => setChain([...chain, blankConverter(name, schema)])}>
            {titleOf(name)}
          </Button>
        ))}
      </div>
      <section className={`preview ${isBehind ? "behind" : ""}`} aria-label="Preview">
        <h3>Field</h3> <h3>Before</h3> <h3>After</h3>
        {shown.map((row) => (
          <div key={row.id}>
            <strong>{labelOf(row)}</strong> <Samples of={row.column} /> <Samples of={row.field} />
          </div>
        ))}
      </section>
      {problem && <Notice tone="warning">{problem}</Notice>}
    </Dialog>
  );
}

export function AddDialog({ onAdd, onClose }: { onAdd: (entry: Options) => void; onClose: () => void }): ReactNode {
  const schema = useFieldSchema();
  const [entry, setEntry] = useState<Options>();
  const footer = (
    <Button look="primary" type="submit" disabled={!entry}>
      Add field
    </Button>
  );
  return (
    <Dialog wide title="Add a field" footer={footer} onClose={onClose} onSubmit={() => (onAdd(entry!), onClose())}>
      <p className="muted">Say in one way where its value comes from, and name it under To.</p>
      <OptionsForm schema={schema} shows={(name) => name !== "convert"} value={entry} onChange={setEntry} />
    </Dialog>
  );
}
