// Which mapping the field editor changes: the job's, or with a `table`, that table's own under `perTable`.
import type { FieldsPreview } from "../../../lib/contracts/inspection.ts";
import { matchName } from "../../../lib/mapping/names.ts";
import { asList, asOptions, asText, unlessEmpty, withOptions, type Options } from "../../forms/schema.ts";
import { entriesOf, rowsOf, type Row } from "./mapping.ts";

/** These decide what an edit must write, and a table has the job's unless it sets its own. */
const SETTINGS = ["by", "case", "unlisted"];

function optionsOf({ perTable }: Options, table: string): Options {
  return asOptions(asOptions(perTable)[table]);
}

export function mappingOf(document: Options, table?: string): Options {
  const general = asOptions(document.mapping);
  if (table === undefined) return general;
  const settings = Object.fromEntries(SETTINGS.map((name) => [name, general[name]]));
  return withOptions(settings, asOptions(optionsOf(document, table).mapping));
}

/** The changes to the job that put an edited `mappingOf` in its place. */
export function changesFor(document: Options, table: string | undefined, mapping: Options): Options {
  if (table === undefined) return { mapping: unlessEmpty(mapping) };
  const options = optionsOf(document, table);
  const settings = Object.fromEntries(SETTINGS.map((name) => [name, asOptions(options.mapping)[name]]));
  const own = withOptions(options, { mapping: unlessEmpty(withOptions(mapping, settings)) });
  return { perTable: unlessEmpty(withOptions(document.perTable, { [table]: unlessEmpty(own) })) };
}

/** A table's rows include those that the job's own mapping makes. */
export function rowsIn(document: Options, table: string | undefined, preview: FieldsPreview): Row[] {
  const own = mappingOf(document, table);
  if (table === undefined) return rowsOf(own, preview);
  const general = asOptions(document.mapping);
  const names = preview.columns.map(({ name }) => name);
  const shared = entriesOf(general).filter(
    ({ from }) => from === undefined || matchName(asText(from), names) !== undefined,
  );
  const both = {
    ...own,
    fields: [...shared, ...entriesOf(own)],
    exclude: [...asList(general.exclude), ...asList(own.exclude)],
    order: [...asList(own.order), ...asList(general.order)],
  };
  return rowsOf(both, preview).map(({ listed, ...row }) => {
    if (listed === undefined) return row;
    return listed < shared.length ? { ...row, isShared: true } : { ...row, listed: listed - shared.length };
  });
}
