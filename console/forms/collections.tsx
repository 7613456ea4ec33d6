import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schema } from "../../cli/console/protocol.ts";
import { Button } from "../ui/button.tsx";
import { Control, type ControlProps } from "./control.tsx";
import { asList, asOptions, asText, choicesOf, formsOf, shapeOf, unlessEmpty, withOptions } from "./schema.ts";

function blankOf(schema: Schema): unknown {
  const form = formsOf(schema)[0]!;
  const shape = shapeOf(form);
  return shape ? { text: "", list: [], options: {}, pairs: {} }[shape] : choicesOf(form)[0];
}

export function ListControl(props: ControlProps): ReactNode {
  const { schema, name, value, onChange } = props;
  const item = (schema.items ?? {}) as Schema;
  if (formsOf(item).every((form) => !shapeOf(form)))
    return <Ticks {...props} choices={formsOf(item).flatMap(choicesOf)} />;
  const items = asList(value);
  return (
    <div className="collection" role="group" aria-label={name}>
      {items.map((each, index) => (
        <div className="entry" key={index}>
          <Control
            schema={item}
            name={`${name} ${index + 1}`}
            required
            value={each}
            onChange={(next) => onChange(items.with(index, next ?? blankOf(item)))}
          />
          <Button
            look="quiet"
            icon={X}
            label={`Remove ${name} ${index + 1}`}
            onClick={() => onChange(unlessEmpty(items.toSpliced(index, 1)))}
          />
        </div>
      ))}
      <Button icon={Plus} aria-label={`Add to ${name}`} onClick={() => onChange([...items, blankOf(item)])}>
        Add
      </Button>
    </div>
  );
}

/** An empty list is kept, since the default may be a full one. */
function Ticks({ schema, name, value, onChange, choices }: ControlProps & { choices: unknown[] }): ReactNode {
  const chosen = asList(value ?? schema.default);
  return (
    <div className="ticks" role="group" aria-label={name}>
      {choices.map((choice) => (
        <label key={asText(choice)}>
          <input
            type="checkbox"
            checked={chosen.includes(choice)}
            onChange={({ target }) =>
              onChange(choices.filter((each) => (each === choice ? target.checked : chosen.includes(each))))
            }
          />
          {asText(choice)}
        </label>
      ))}
    </div>
  );
}

export function PairsControl({ schema, name, value, onChange }: ControlProps): ReactNode {
  const item = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
  const pairs = asOptions(value);
  const [newKey, setNewKey] = useState("");
  const set = (key: string, next: unknown): void => onChange(unlessEmpty(withOptions(pairs, { [key]: next })));
  const isFree = newKey !== "" && !Object.hasOwn(pairs, newKey);
  const add = (): void => {
    if (isFree) set(newKey, blankOf(item));
    setNewKey("");
  };
  return (
    <div className="collection" role="group" aria-label={name}>
      {Object.entries(pairs).map(([key, each]) => (
        <div className="entry" key={key}>
          <code className="key">{key}</code>
          <Control
            schema={item}
            name={key}
            required
            value={each}
            onChange={(next) => set(key, next ?? blankOf(item))}
          />
          <Button look="quiet" icon={X} label={`Remove ${key}`} onClick={() => set(key, undefined)} />
        </div>
      ))}
      <div className="row">
        <input
          aria-label={`New name in ${name}`}
          placeholder="Name"
          value={newKey}
          onChange={(event) => setNewKey(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.preventDefault(), add())}
        />
        <Button icon={Plus} aria-label={`Add to ${name}`} disabled={!isFree} onClick={add}>
          Add
        </Button>
      </div>
    </div>
  );
}
