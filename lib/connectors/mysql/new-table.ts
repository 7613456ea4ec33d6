import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { NewTable } from "../sql/builder.ts";
import { columnIn, declarationIn, type ServerTraits } from "./column-types.ts";
import { FAMILY } from "./types.ts";

const NAME_CHARACTERS = 64;
const KEY_BYTES = 3072;
/** The limit is 65,535 for all columns but the long types; the rest is room for the numbers and dates. */
const ROW_BYTES = 56_000;

export function designTable(name: string, source: Table, server: ServerTraits): NewTable {
  refuseNames(name, source.columns);
  const notes: string[] = [];
  const declarations = source.columns.map((column) => declarationIn(server, name, column, notes));
  fitKey(source, declarations);
  fitRow(source, declarations);
  const columns = source.columns.map((column, index) => columnIn(server, column, declarations[index]!, notes));
  return { columns, notes };
}

/** Infinity for the long types. */
function widthOf(declaration: string): number {
  if (/^(\w*text|\w*blob|json)/.test(declaration)) return Infinity;
  const [, kind, size] = /^(?:var)?(char|binary)\((\d+)\)/.exec(declaration) ?? [];
  return kind ? Number(size) * (kind === "char" ? 4 : 1) : 32;
}

/** A key's columns share a few thousand bytes. Values that do not fit are rejected, never cut. */
function fitKey({ columns, key }: Table, declarations: string[]): void {
  const places = key.map((name) => columns.findIndex((column) => column.name === name));
  // A MySQL source's key already fits, unless it covers only the start of a long column.
  const isOwn = places.every((place) => columns[place]!.native?.family === FAMILY);
  const widths = places.map((place) => widthOf(declarations[place]!));
  const total = widths.reduce((sum, width) => sum + width, 0);
  if (total <= KEY_BYTES || (isOwn && total < Infinity)) return;

  let left = KEY_BYTES;
  const narrowestFirst = places
    .map((place, index) => ({ place, width: widths[index]! }))
    .sort((a, b) => a.width - b.width || 0);
  narrowestFirst.forEach(({ place, width }, index) => {
    const share = Math.floor(left / (places.length - index));
    left -= Math.min(width, share);
    if (width > share)
      declarations[place] = columns[place]!.type.kind === "binary" ? `varbinary(${share})` : `varchar(${share >> 2})`;
  });
}

function fitRow({ columns, key, address }: Table, declarations: string[]): void {
  if (address !== undefined && columns.every(({ native }) => native?.family === FAMILY)) return;
  const sized = declarations.flatMap((declaration, place) =>
    widthOf(declaration) < Infinity ? [{ place, width: widthOf(declaration) }] : [],
  );
  let total = sized.reduce((sum, { width }) => sum + width, 0);
  for (const { place, width } of sized.sort((a, b) => b.width - a.width)) {
    if (total <= ROW_BYTES) return;
    if (key.includes(columns[place]!.name) || !/char|binary/.test(declarations[place]!)) continue;
    declarations[place] = columns[place]!.type.kind === "binary" ? "longblob" : "longtext";
    total -= width;
  }
}

function refuseNames(table: string, columns: Column[]): void {
  const long = [table, ...columns.map(({ name }) => name)].find((name) => [...name].length > NAME_CHARACTERS);
  if (long !== undefined)
    throw new FerrylineError(
      "refused",
      `The name ${long} is longer than MySQL's ${NAME_CHARACTERS} characters. Rename it.`,
    );
  const seen = new Map<string, string>();
  for (const { name } of columns) {
    const twin = seen.get(name.toLowerCase());
    if (twin !== undefined) {
      throw new FerrylineError(
        "refused",
        `MySQL cannot tell the columns ${twin} and ${name} of ${table} apart. Rename one in a query.`,
      );
    }
    seen.set(name.toLowerCase(), name);
  }
}
