import { useState, type ReactNode } from "react";
import { OptionsForm } from "../forms/options-form.tsx";
import { asList, propertiesOf, unlessEmpty, type Options } from "../forms/schema.ts";
import { FolderBrowser, TableBrowser } from "./browsers.tsx";
import { EndOption, LinkPicker, OtherOptions, useEnd, type End } from "./end.tsx";
import type { StepProps } from "./step.ts";

/** By the option that each stands for. */
const SCOPES = { table: "One table", query: "A query", shards: "Shards", tables: "Whole database" };
type Scope = keyof typeof SCOPES;
const SCOPE_NAMES = Object.keys(SCOPES) as Scope[];

function scopeOf(source: Options): Scope | undefined {
  return (["shards", "tables", "query", "table"] as const).find((scope) => scope in source);
}

function ManyTables({ end }: { end: End }): ReactNode {
  const patterns = asList(end.options.tables);
  const choose = (name: string, isChosen: boolean): void => {
    const others = patterns.filter((each) => each !== name && each !== "*");
    end.set({ tables: unlessEmpty(isChosen ? [...others, name] : others) ?? ["*"] });
  };
  return (
    <div className="halves">
      <TableBrowser many place={end.place} chosen={patterns} onChoose={choose} />
      <EndOption end={end} name="tables" />
    </div>
  );
}

function Tables({ end }: { end: End }): ReactNode {
  const { options, set, takes, place } = end;
  const [picked, setPicked] = useState<Scope>("table");
  const scope = scopeOf(options) ?? picked;
  const pick = (next: Scope): void => {
    setPicked(next);
    const table = next === "shards" || next === "table" ? options.table : undefined;
    set({
      table,
      query: undefined,
      shards: next === "shards" ? {} : undefined,
      tables: next === "tables" ? ["*"] : undefined,
    });
  };
  // Emptying the scope's only option must not switch to another scope.
  const staying = { ...end, set: (changes: Options) => (setPicked(scope), set(changes)) };
  return (
    <>
      <div className="segments" role="radiogroup" aria-label="What to read">
        {SCOPE_NAMES.filter((name) => takes(name) || name === scope).map((name) => (
          <label key={name}>
            <input type="radio" name="scope" checked={name === scope} onChange={() => pick(name)} /> {SCOPES[name]}
          </label>
        ))}
      </div>
      {scope === "tables" && <ManyTables end={staying} />}
      {scope === "query" && <EndOption end={staying} name="query" placeholder="SELECT …" />}
      {(scope === "table" || scope === "shards") && (
        <div className="halves">
          {takes("tables") && (
            <TableBrowser place={place} chosen={[options.table]} onChoose={(table) => set({ table })} />
          )}
          <EndOption end={staying} name="table" />
        </div>
      )}
      {scope === "shards" && (
        <section className="card">
          <OptionsForm
            schema={propertiesOf(end.schema).shards!}
            value={options.shards}
            onChange={(shards = {}) => set({ shards })}
          />
        </section>
      )}
      <OtherOptions end={end} besides={SCOPE_NAMES} />
    </>
  );
}

export function Files({ end }: { end: End }): ReactNode {
  return (
    <>
      <div className="halves">
        <FolderBrowser place={end.place} path={end.options.path} onChoose={(path) => end.set({ path })} />
        <EndOption end={end} name="path" />
      </div>
      <OtherOptions end={end} besides={["path"]} />
    </>
  );
}

export function SourceStep(props: StepProps): ReactNode {
  const end = useEnd("source", props);
  return (
    <>
      <LinkPicker end={end} />
      {end.kind && (end.kind.family === "files" ? <Files end={end} /> : <Tables end={end} />)}
    </>
  );
}
