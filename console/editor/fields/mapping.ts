// The rows of the field editor, and the changes that it makes to a job's `mapping`.
import type { FieldsPreview, MappedField, SourceColumn } from "../../../lib/contracts/inspection.ts";
import { matchName } from "../../../lib/mapping/names.ts";
import { asList, asOptions, asText, isOptions, unlessEmpty, withOptions, type Options } from "../../forms/schema.ts";

export interface Row {
  id: string;
  /** Absent for an added field. */
  column?: SourceColumn;
  /** As `mapping.fields` has it, or would. */
  entry: Options;
  /** Its place in `mapping.fields`. */
  listed?: number;
  /** The job's mapping makes it for every table, so it cannot be changed for one. */
  isShared?: boolean;
  /** Absent until the preview has caught up. */
  field?: MappedField;
  /** The mapping's name for it. */
  name: string;
  /** The name of the column that it fills, or would. */
  target: string;
}

/** In the long form, whichever way they were written. */
export function entriesOf({ fields }: Options): Options[] {
  const written = typeof fields === "string" ? fields.split("\n").filter((line) => line.trim()) : asList(fields);
  return written.map((each) => {
    if (typeof each !== "string") return asOptions(each);
    const [from, to] = each.split(/=(.*)/s).map((name) => name.trim());
    return withOptions({}, { from, to });
  });
}

function columnOf(exclusion: unknown): string {
  return asText(isOptions(exclusion) ? exclusion.from : exclusion);
}

function isBare(entry: Options): boolean {
  return Object.keys(entry).join() === "from";
}

/** The rows come from the job itself and not from the preview, so an edit shows at once, even one that is wrong. */
export function rowsOf(mapping: Options, { columns, fields }: FieldsPreview): Row[] {
  const names = columns.map(({ name }) => name);
  const placeOf = (name: unknown): number | undefined => matchName(asText(name), names);
  const excluded = new Set(asList(mapping.exclude).map(columnOf).map(placeOf));
  const ordered = new Set(asList(mapping.order).map(placeOf));
  const isLeftOut = (place: number): boolean =>
    excluded.has(place) || (mapping.unlisted === "exclude" && !ordered.has(place));
  const entries = entriesOf(mapping).map((entry, listed) => ({
    entry,
    listed,
    place: "from" in entry ? placeOf(entry.from) : undefined,
  }));

  const rowsFor = (column: SourceColumn | undefined, own: Pick<Row, "entry" | "listed">[]): Row[] => {
    const made = fields.filter(({ from }) => from === column?.name).sort((a, b) => (a.listed ?? 0) - (b.listed ?? 0));
    return own.map(({ entry, listed }, nth) => {
      const field = made.length === own.length ? made[nth] : undefined;
      const automatic = field?.listed === listed ? field?.name : undefined;
      const name = asText(entry.to ?? automatic ?? entry.from);
      const target = field?.name === name ? (field.to?.name ?? name) : name;
      return { id: JSON.stringify([column?.name, nth]), column, entry, listed, field, name, target };
    });
  };
  const rows = columns.flatMap((column, place) => {
    const own = entries.filter((each) => each.place === place);
    return rowsFor(column, own.length > 0 || isLeftOut(place) ? own : [{ entry: { from: column.name } }]);
  });
  rows.push(
    ...rowsFor(
      undefined,
      entries.filter(({ place }) => place === undefined),
    ),
  );
  const rowNames = rows.map(({ name }) => name);
  const first = asList(mapping.order).flatMap((name) => rows[matchName(asText(name), rowNames) ?? -1] ?? []);
  return [...new Set([...first, ...rows])];
}

/** Null removes a row's entry. */
function edited(mapping: Options, edits: [Row, Options | null][]): Options {
  const entries: (Options | null)[] = entriesOf(mapping);
  let order = asList(mapping.order);
  const renames = new Map<unknown, unknown>();
  for (const [row, changes] of edits) {
    entries[row.listed ?? entries.length] = changes && withOptions(row.entry, changes);
    if (!changes) order = order.filter((name) => name !== row.name);
    else if ("to" in changes) renames.set(row.name, changes.to ?? row.entry.from);
  }
  const kept = entries.filter((entry) => entry !== null);
  // One that only names its column says nothing, unless the column is read twice or must be named.
  const isIdle = (entry: Options): boolean =>
    (mapping.unlisted ?? "keep") === "keep" &&
    isBare(entry) &&
    kept.filter(({ from }) => from === entry.from).length === 1;
  const fields = kept.filter((entry) => !isIdle(entry));
  return withOptions(mapping, {
    fields: unlessEmpty(fields),
    order: unlessEmpty(order.map((name) => renames.get(name) ?? name)),
  });
}

/** A column that another row fills is swapped with it. An empty name goes back to the automatic one. */
export function remapped(mapping: Options, rows: Row[], row: Row, target: string): Options {
  const goesByName = mapping.by !== "position" && mapping.case === undefined;
  const to = (each: Row, name: string): Options => ({
    to: name === "" || (goesByName && name === each.column?.name) ? undefined : name,
  });
  const rival = rows.find((other) => other.id !== row.id && !other.isShared && other.target === target);
  return edited(
    mapping,
    rival
      ? [
          [row, to(row, target)],
          [rival, to(rival, row.target)],
        ]
      : [[row, to(row, target)]],
  );
}

export function moved(mapping: Options, rows: Row[], row: Row, place: number): Options {
  const names = rows.filter(({ id }) => id !== row.id).map(({ name }) => name);
  return withOptions(mapping, { order: names.toSpliced(place, 0, row.name) });
}

export function convertersOf({ entry }: Row): unknown[] {
  return asList(entry.convert);
}

export function converted(mapping: Options, rows: Row[], convertersFor: (row: Row) => unknown[]): Options {
  return edited(
    mapping,
    rows.map((row) => [row, { convert: unlessEmpty(convertersFor(row)) }]),
  );
}

/** A column that no row reads any more is excluded. Its entries go with it, so that a mask comes back with it. */
export function removed(mapping: Options, rows: Row[], gone: Row[]): Options {
  const ids = new Set(gone.map(({ id }) => id));
  const stillRead = new Set(rows.filter(({ id }) => !ids.has(id)).map(({ column }) => column?.name));
  const excluded = gone.flatMap(({ column, entry }) => {
    if (!column || stillRead.has(column.name)) return [];
    return isBare(entry) ? column.name : { ...entry, from: column.name };
  });
  const exclude = unlessEmpty([...new Set([...asList(mapping.exclude), ...excluded])]);
  return withOptions(
    edited(
      mapping,
      gone.map((row) => [row, null]),
    ),
    { exclude },
  );
}

export function added(mapping: Options, entries: Options[]): Options {
  return edited({ ...mapping, fields: [...entriesOf(mapping), ...entries] }, []);
}

/** The columns that `restored` can bring back. */
export function removedColumns(mapping: Options, rows: Row[], { columns }: FieldsPreview): string[] {
  const read = new Set(rows.map(({ column }) => column?.name));
  const unlisted = columns.filter(({ name, hidden }) => !read.has(name) && hidden !== "excluded");
  const names = mapping.unlisted === "exclude" ? unlisted.map(({ name }) => name) : [];
  return [...new Set([...asList(mapping.exclude).map(columnOf), ...names])];
}

export function restored(mapping: Options, name: string): Options {
  const exclusions = asList(mapping.exclude);
  const entries = exclusions.filter(isOptions).filter((each) => columnOf(each) === name);
  const exclude = unlessEmpty(exclusions.filter((each) => columnOf(each) !== name));
  return added(withOptions(mapping, { exclude }), entries.length > 0 ? entries : [{ from: name }]);
}
