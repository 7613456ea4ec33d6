// What the source's step and the destination's have in common.
import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { LinkKind, Schema } from "../../cli/console/protocol.ts";
import type { BrowseRequest } from "../../lib/service/inspect/operations.ts";
import { Control } from "../forms/control.tsx";
import { Labelled, OptionsForm } from "../forms/options-form.tsx";
import { asOptions, propertiesOf, titleOf, unlessEmpty, withOptions, type Options } from "../forms/schema.ts";
import { kindOf, urlOf, useLinks } from "../links/kinds.ts";
import { LinkDialog } from "../links/link-dialog.tsx";
import { useSetup } from "../queries.ts";
import { Button } from "../ui/button.tsx";
import type { StepProps } from "./step.ts";

type Side = "source" | "destination";

export interface End {
  side: Side;
  schema: Schema;
  options: Options;
  set: (changes: Options) => void;
  /** Undefined until it has a link. */
  kind?: LinkKind;
  takes: (option: string) => boolean;
  place: BrowseRequest;
  /** By name: the job's own links, and the saved ones. */
  links: Map<string, unknown>;
}

export function useEnd(side: Side, { document, change, baseFolder }: StepProps): End {
  const { jobSchema, kinds } = useSetup();
  const saved = useLinks().items;
  const own = asOptions(document.links);
  const links = new Map([
    ...(saved ?? []).map(({ name, document }) => [name, document] as const),
    ...Object.entries(own),
  ]);
  const options = asOptions(document[side]);
  const link = links.get(options.link as string) ?? options.link;
  const kind = link && saved ? kindOf(kinds, link) : undefined;
  return {
    side,
    schema: propertiesOf(jobSchema)[side]!,
    options,
    set: (changes) => change({ [side]: unlessEmpty(withOptions({ link: undefined, ...options }, changes)) }),
    kind,
    takes: (option) => kind?.[side]?.includes(option) ?? false,
    place: { document: link, baseFolder },
    links,
  };
}

export function LinkPicker({ end: { side, options, set, links, kind } }: { end: End }): ReactNode {
  const { kinds } = useSetup();
  const [isAdding, setAdding] = useState(false);
  const isNamed = links.has(options.link as string);
  const fits = (link: unknown): boolean =>
    kindOf(kinds, link)?.[side] !== undefined && !(side === "destination" && asOptions(link).readOnly);
  const choose = (name: string, link = links.get(name)): void => {
    const taken = kindOf(kinds, link)?.[side] ?? [];
    const untaken = Object.keys(options).filter((option) => !taken.includes(option));
    set({ ...Object.fromEntries(untaken.map((option) => [option, undefined])), link: name });
  };
  return (
    <>
      <Labelled
        title={side === "source" ? "Read from" : "Write to"}
        help={kind?.untried ? "This connector has not been tried on a real server." : undefined}
      >
        {(id) => (
          <div className="row">
            <select
              id={id}
              value={isNamed ? (options.link as string) : ""}
              onChange={(event) => choose(event.target.value)}
            >
              {!isNamed && (
                <option value="">
                  {options.link ? urlOf(options.link) : links.size > 0 ? "Choose a link" : "No links yet"}
                </option>
              )}
              {[...links]
                .filter(([name, link]) => fits(link) || name === options.link)
                .map(([name, link]) => (
                  <option key={name} value={name}>
                    {name} · {urlOf(link)}
                  </option>
                ))}
            </select>
            <Button icon={Plus} onClick={() => setAdding(true)}>
              New link
            </Button>
          </div>
        )}
      </Labelled>
      {isAdding && <LinkDialog onSaved={choose} onClose={() => setAdding(false)} />}
    </>
  );
}

/** One option, in a place of its own. */
export function EndOption({ end, name, placeholder }: { end: End; name: string; placeholder?: string }): ReactNode {
  const schema = propertiesOf(end.schema)[name]!;
  return (
    <Labelled title={titleOf(name)} help={schema.description}>
      {(id) => (
        <Control
          id={id}
          schema={schema}
          name={titleOf(name)}
          placeholder={placeholder}
          value={end.options[name]}
          onChange={(value) => end.set({ [name]: value })}
        />
      )}
    </Labelled>
  );
}

/** An option that is set stays in view even where the link does not take it, so that it can be removed. */
export function OtherOptions({
  end: { schema, options, set, takes },
  besides,
}: {
  end: End;
  besides: string[];
}): ReactNode {
  const shows = (name: string): boolean =>
    name !== "link" && !besides.includes(name) && (takes(name) || name in options);
  const cleared = Object.fromEntries(Object.keys(options).map((name) => [name, undefined]));
  return (
    <section className="stack">
      <h2>Options</h2>
      <OptionsForm schema={schema} shows={shows} value={options} onChange={(next) => set({ ...cleared, ...next })} />
    </section>
  );
}
