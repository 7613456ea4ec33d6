import { useState, type ReactNode } from "react";
import type { Schema } from "../../cli/console/protocol.ts";
import { ListControl, PairsControl } from "./collections.tsx";
import { OptionsForm } from "./options-form.tsx";
import { asText, choicesOf, fits, formsOf, shapeOf, takesAnything, valueOfText, type Shape } from "./schema.ts";

export interface ControlProps {
  schema: Schema;
  /** What assistive technology calls it, where no label does. */
  name: string;
  id?: string;
  /** Emptying it leaves an empty text, and not nothing. */
  required?: boolean;
  placeholder?: string;
  value: unknown;
  onChange: (value: unknown) => void;
}

const SHAPE_NAMES: Record<Shape, string> = { text: "Text", list: "List", options: "Options", pairs: "Pairs" };

function choiceName(choice: unknown): string {
  return choice === true ? "yes" : choice === false ? "no" : asText(choice);
}

/** The control for any option. One that can be written in several ways gets a menu of those ways. */
export function Control(props: ControlProps): ReactNode {
  const { schema, name, id, value, onChange } = props;
  const forms = formsOf(schema);
  const choices = forms.flatMap(choicesOf);
  const shapes = [...new Set(forms.flatMap((form) => shapeOf(form) ?? []))];
  // An empty value does not show which way was chosen.
  const [picked, setPicked] = useState(
    choices.length === 0 ? shapes[0] : shapes.find((each) => each === "text" && !("default" in schema)),
  );

  if (takesAnything(schema)) return <JsonControl {...props} />;

  const isChoice = choices.includes(value);
  const shape = value === undefined ? picked : isChoice ? undefined : shapes.find((each) => fits(value, each));
  const isStray = value !== undefined && !isChoice && !shape;
  const form = forms.find((each) => shape && shapeOf(each) === shape);
  const inner = { ...props, onChange: (next: unknown) => (setPicked(shape), onChange(next)) };
  const body = shape && bodyOf(shape, shape === "text" ? inner : { ...inner, schema: form! });
  if (choices.length === 0 && shapes.length === 1 && !isStray) return body;

  const pick = (key: string): void => {
    const next = shapes.find((each) => each === key);
    setPicked(next);
    onChange(
      next === "list" && shape === "text" && value ? [value] : next || key === "" ? undefined : choices[Number(key)],
    );
  };
  const usual =
    schema.default === undefined || typeof schema.default === "object" ? "" : ` (${choiceName(schema.default)})`;
  return (
    <div className="ways">
      <select
        id={shape === "text" ? undefined : id}
        aria-label={shape === "text" ? `Form of ${name}` : id ? undefined : name}
        value={isStray ? "stray" : isChoice ? choices.indexOf(value) : (shape ?? "")}
        className={value === undefined && !shape ? "unset" : undefined}
        onChange={(event) => pick(event.target.value)}
      >
        {choices.length > 0 && <option value="">Default{usual}</option>}
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {choiceName(choice)}
          </option>
        ))}
        {shapes.map((each) => (
          <option key={each} value={each}>
            {SHAPE_NAMES[each]}
          </option>
        ))}
        {isStray && <option value="stray">{asText(value)} (not valid)</option>}
      </select>
      {body}
    </div>
  );
}

function bodyOf(shape: Shape, props: ControlProps): ReactNode {
  if (shape === "text") return <TextControl {...props} />;
  if (shape === "options") return <OptionsForm {...props} />;
  return shape === "list" ? <ListControl {...props} /> : <PairsControl {...props} />;
}

function TextControl({ schema, name, id, required, placeholder, value, onChange }: ControlProps): ReactNode {
  // "1.0" on its way to "1.05" must not snap back to "1".
  const [typed, setTyped] = useState("");
  const text = valueOfText(typed, schema) === value ? typed : asText(value);
  const mayHaveLines = text.includes("\n") || /\b(SQL|SELECT|PEM)\b/.test(schema.description ?? "");
  const Field = mayHaveLines ? "textarea" : "input";
  return (
    <Field
      id={id}
      aria-label={id ? undefined : name}
      aria-describedby={id && `${id}-help`}
      autoComplete="off"
      spellCheck={false}
      placeholder={placeholder ?? (typeof schema.default === "object" ? undefined : asText(schema.default))}
      value={text}
      onChange={({ target: { value: next } }) => {
        setTyped(next);
        onChange(next === "" && !required ? undefined : valueOfText(next, schema));
      }}
    />
  );
}

function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** What is not JSON is taken for plain text. */
function JsonControl({ name, id, value, onChange }: ControlProps): ReactNode {
  const [typed, setTyped] = useState("");
  const text = JSON.stringify(readJson(typed)) === JSON.stringify(value) ? typed : (JSON.stringify(value) ?? "");
  return (
    <textarea
      id={id}
      aria-label={id ? undefined : name}
      aria-invalid={typeof value === "string" && /^\s*[{[]/.test(text)}
      spellCheck={false}
      placeholder="JSON, or plain text"
      value={text}
      onChange={({ target }) => (setTyped(target.value), onChange(readJson(target.value)))}
    />
  );
}
