import type { ForeignKeyStructure, Index, KeyAction, TableStructure, Token } from "../../../contracts/structure.ts";
import type { Blueprint } from "../builder.ts";
import { findWords, is } from "./tokens.ts";

const ACTIONS: KeyAction[] = ["RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"];

/** `tokens` are what follows the parent's columns. */
export function keyActions(tokens: Token[]): Pick<ForeignKeyStructure, "onDelete" | "onUpdate"> {
  const on = (event: string): KeyAction =>
    ACTIONS.find((action) => findWords(tokens, "on", event, ...action.toLowerCase().split(" ")) >= 0) ?? "NO ACTION";
  return { onDelete: on("delete"), onUpdate: on("update") };
}

/** For rows from more than one table, among which no index of one of them need be unique. */
export function relaxed(table: TableStructure, why: string): TableStructure {
  const isStrict = ({ unique, native }: Index): boolean => unique || is(native?.tokens[0], "exclude");
  const strict = table.indexes.filter((index) => isStrict(index) && !index.primary);
  return {
    ...table,
    indexes: table.indexes.map((index) => (isStrict(index) ? { ...index, unique: false, native: undefined } : index)),
    leftOut: [...table.leftOut, ...strict.map(({ name }) => ({ what: `the uniqueness of indexes, as ${why}`, name }))],
  };
}

/** The new table's indexes, its primary key first. That is the job's key, which need not be the source's. */
export function indexesOf({ source: { key }, structure: { indexes } }: Blueprint): Index[] {
  const given = indexes.find(({ primary }) => primary);
  const others = indexes.filter((index) => index !== given);
  if (key.length === 0) return indexes.map((index) => ({ ...index, primary: index.primary && index.unique }));
  const parts = key.map((column) => ({ column }));
  const isSame = given?.parts.length === key.length && given.parts.every(({ column }, place) => column === key[place]);
  if (isSame)
    return [{ ...given, unique: true, parts: given.parts.map((part) => ({ ...part, prefix: undefined })) }, ...others];
  const demoted = given ? [{ ...given, primary: false }] : [];
  return [{ name: "", method: "ordered", unique: true, primary: true, parts }, ...demoted, ...others];
}
