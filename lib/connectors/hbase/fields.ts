import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import type { Wanted } from "../keyed/store.ts";
import { familyOf } from "./names.ts";
import { originalFamily } from "./reader.ts";

const DEFAULT_FAMILY = "d";
const FAMILY = /^(?!\.)[^\p{Cc}:\\/]{1,127}$/u;

/** Those of the table. `new`: it is still to be made. `unknown`: this user may not see them. */
export type Families = string[] | "new" | "unknown";

/** Each column's `FAMILY:QUALIFIER`. Those of a key that is not stored again have no family. */
export function fieldsOf(
  { table, stored }: Wanted,
  name: string,
  families: Families,
  stated: string | undefined,
): string[] {
  const refuse = (problem: string): never => {
    throw new FerrylineError("refused", problem);
  };
  const isThere = (family: string): boolean => typeof families === "string" || families.includes(family);
  const only = Array.isArray(families) && families.length === 1 ? families[0] : undefined;
  const usual = table.columns.map((column) => originalFamily(column)).find((family) => family && isThere(family));
  const bare = stated ?? usual ?? only ?? (families === "new" ? DEFAULT_FAMILY : undefined);
  const known = Array.isArray(families) ? `, which has ${families.join(", ")}` : "";

  const fieldOf = (column: Column): string => {
    const family = familyOf(column.name) || bare;
    if (family === undefined)
      return refuse(`${column.name} names no family of ${name}${known}. Set destination.hbase.family.`);
    if (!FAMILY.test(family) || !isThere(family)) {
      refuse(
        `The family ${family}, for ${column.name}, cannot be one of ${name}${known}. Rename the column, or add the family.`,
      );
    }
    return familyOf(column.name) ? column.name : `${family}:${column.name}`;
  };
  const fields = table.columns.map((column, place) => (stored.includes(place) ? fieldOf(column) : `:${column.name}`));
  const twice = fields.find((field, place) => fields.indexOf(field) !== place);
  if (twice) refuse(`Two columns of ${table.name} would both go into ${twice}. Rename one.`);
  if (stored.length === 0) refuse(`${table.name} has only its key. Set destination.hbase.keyFields: true.`);
  return fields;
}
