import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Blueprint, Brief } from "../sql/builder.ts";
import type { NameRules } from "../sql/structure/namer.ts";
import type { Remarks } from "../sql/structure/remarks.ts";
import { columnIn, declarationIn, type ServerTraits } from "./column-types.ts";
import { FAMILY, LONGEST_VARCHAR } from "./types.ts";

const NAME_CHARACTERS = 64;
export const NAME_RULES: NameRules = {
  fits: (name) => [...name].length <= NAME_CHARACTERS,
  fold: (name) => name.toLowerCase(),
};
export const KEY_BYTES = 3072;
/** The limit is 65,535 for all columns but the long types; the rest is room for the numbers and dates. */
const ROW_BYTES = 56_000;
const LONGEST_CHAR = 255;
const INTEGERS_BY_SIZE = ["tinyint", "smallint", "mediumint", "int", "bigint"];

type Shape = Pick<Blueprint, "table" | "source" | "links">;

/** The columns of all new tables, chosen together, since both sides of a foreign key must share a type. */
export function columnsOf<Each extends Shape>(
  tables: Each[],
  server: ServerTraits,
  { widenText, remarks }: Pick<Brief, "widenText"> & { remarks: Pick<Remarks, "say"> },
): Map<Each, Column[]> {
  const noting = <T>({ table }: Shape, { name }: Column, work: (notes: string[]) => T): T => {
    const notes: string[] = [];
    const result = work(notes);
    for (const note of notes) remarks.say(`${table.name}.${name}`, note);
    return result;
  };
  const declared = new Map<Shape, string[]>();
  for (const each of tables) {
    const { table, source } = each;
    refuseNames(table.name, source.columns);
    const declarations = source.columns.map((column) =>
      widened(
        noting(each, column, (notes) => declarationIn(server, table.name, column, notes)),
        column,
        widenText,
      ),
    );
    fitKey(source, declarations, widenText > 1);
    declared.set(each, declarations);
  }
  const linked = matchLinks(declared, widenText > 1);
  return new Map(
    tables.map((each) => {
      const { source } = each;
      const declarations = declared.get(each)!;
      const isOwn = source.address !== undefined && source.columns.every(({ native }) => native?.family === FAMILY);
      if (!isOwn || widenText > 1) fitRow({ ...source, key: [...source.key, ...linked.get(each)!] }, declarations);
      const made = (column: Column, place: number): Column =>
        noting(each, column, (notes) => columnIn(server, column, declarations[place]!, notes));
      return [each, source.columns.map(made)];
    }),
  );
}

function widened(declaration: string, { type }: Column, factor: number): string {
  const [, varying, given] = /^(var)?char\((\d+)\)/.exec(declaration) ?? [];
  if (factor === 1 || type.kind !== "text" || !given) return declaration;
  const size = Math.ceil(Number(given) * factor);
  return size > LONGEST_VARCHAR ? "longtext" : `${varying || size > LONGEST_CHAR ? "varchar" : "char"}(${size})`;
}

/** Widens integers to their partners, and bounds long text, which no foreign key may have. Answers the keys' columns. */
function matchLinks(declared: Map<Shape, string[]>, isWidened: boolean): Map<Shape, string[]> {
  const linked = new Map([...declared.keys()].map((table) => [table, [] as string[]]));
  const pairs = [...declared.keys()].flatMap((child) =>
    child.links.flatMap(({ columns, parent, parentColumns }) => {
      fitKey({ ...parent.source, key: parentColumns }, declared.get(parent)!, isWidened);
      const side = (table: Shape, name: string): [string[], number] => {
        linked.get(table)!.push(name);
        return [declared.get(table)!, table.source.columns.findIndex((column) => column.name === name)];
      };
      return columns.map((name, place) => [...side(child, name), ...side(parent, parentColumns[place]!)] as const);
    }),
  );
  for (let changed = true; changed;) {
    changed = false;
    for (const [own, place, parents, parentPlace] of pairs) {
      const both = [own[place]!, parents[parentPlace]!];
      const sizes = both.map((declaration) => INTEGERS_BY_SIZE.indexOf(declaration));
      if (sizes.every((size) => size >= 0) && sizes[0] !== sizes[1]) {
        own[place] = parents[parentPlace] = INTEGERS_BY_SIZE[Math.max(...sizes)]!;
      } else if (widthOf(both[0]!) > KEY_BYTES && /char|binary/.test(both[1]!) && widthOf(both[1]!) <= KEY_BYTES)
        own[place] = both[1]!;
      else continue;
      changed = true;
    }
  }
  return linked;
}

/** Infinity for the long types. */
export function widthOf(declaration: string): number {
  if (/^(\w*text|\w*blob|json)/.test(declaration)) return Infinity;
  const [, kind, size] = /^(?:var)?(char|binary)\((\d+)\)/.exec(declaration) ?? [];
  return kind ? Number(size) * (kind === "char" ? 4 : 1) : 32;
}

/** A key's columns share a few thousand bytes. Values that do not fit are rejected, never cut. */
function fitKey({ columns, key }: Table, declarations: string[], isWidened: boolean): void {
  const places = key.map((name) => columns.findIndex((column) => column.name === name));
  // A MySQL source's key already fits, unless it covers only the start of a long column.
  const isOwn = !isWidened && places.every((place) => columns[place]!.native?.family === FAMILY);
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

function fitRow({ columns, key }: Table, declarations: string[]): void {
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
  const long = [table, ...columns.map(({ name }) => name)].find((name) => !NAME_RULES.fits(name));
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
        `MySQL cannot tell the columns ${twin} and ${name} of ${table} apart. Rename one in mapping.fields.`,
      );
    }
    seen.set(name.toLowerCase(), name);
  }
}
