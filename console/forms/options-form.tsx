import { ChevronRight } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import type { Schema } from "../../cli/console/protocol.ts";
import { Control, type ControlProps } from "./control.tsx";
import {
  asOptions,
  formsOf,
  propertiesOf,
  shapeOf,
  titleOf,
  unlessEmpty,
  withOptions,
  type Options,
} from "./schema.ts";

/** A description is Markdown with code and links. The links lead to the docs, which the page does not have. */
export function Help({ text = "", id }: { text?: string; id?: string }): ReactNode {
  const plain = text.replace(/ See \[[^\]]*\]\([^)]*\)\./g, "").replace(/\[([^\]]*)\]\([^)]*\)/g, "$1");
  return (
    <p className="help" id={id}>
      {plain.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </p>
  );
}

export function Labelled({
  title,
  help,
  children,
}: {
  title: string;
  help?: string;
  children: (id: string) => ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className="option">
      <label htmlFor={id}>{title}</label>
      {children(id)}
      {help && <Help text={help} id={`${id}-help`} />}
    </div>
  );
}

interface FoldProps {
  title: string;
  help?: string;
  isSet?: boolean;
  startsOpen?: boolean;
  children: ReactNode;
}

/** Its content is made only while it is open, since the whole schema has hundreds of options. */
export function Fold({ title, help, isSet = false, startsOpen = isSet, children }: FoldProps): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details
      className="fold"
      open={isOpen}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>
        <ChevronRight /> <strong>{title}</strong> {isSet && <span className="tag accent">set</span>}{" "}
        <Help text={help} />
      </summary>
      {isOpen && <div className="fold-body">{children}</div>}
    </details>
  );
}

function isSection(schema: Schema): boolean {
  return formsOf(schema).every((form) => shapeOf(form) === "options" || shapeOf(form) === "pairs");
}

interface Props {
  schema: Schema;
  value: unknown;
  onChange: (value: Options | undefined) => void;
  /** Which options to show. The default is all. */
  shows?: (name: string) => boolean;
}

export function OptionsForm({ schema, value, onChange, shows = () => true }: Props): ReactNode {
  const options = Object.entries(propertiesOf(schema))
    .filter(([name]) => shows(name))
    // Lists take more room, so they follow the plain options.
    .sort(([, a], [, b]) => Number(a.type === "array") - Number(b.type === "array"));
  const propsOf = (name: string, option: Schema): ControlProps => ({
    schema: option,
    name: titleOf(name),
    required: schema.required?.includes(name),
    value: asOptions(value)[name],
    onChange: (next) => onChange(unlessEmpty(withOptions(value, { [name]: next }))),
  });
  return (
    <div className="options">
      {options.map(([name, option]) =>
        isSection(option) ? null : (
          <Labelled key={name} title={titleOf(name)} help={option.description}>
            {(id) => <Control id={id} {...propsOf(name, option)} />}
          </Labelled>
        ),
      )}
      {options.map(([name, option]) =>
        isSection(option) ? (
          <Fold key={name} title={titleOf(name)} help={option.description} isSet={name in asOptions(value)}>
            <Control {...propsOf(name, option)} />
          </Fold>
        ) : null,
      )}
    </div>
  );
}
