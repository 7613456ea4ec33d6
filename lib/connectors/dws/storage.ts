// All the SQL that DWS has and PostgreSQL lacks.
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import type { DwsOptions } from "../../job/systems/dws.ts";
import { matchName } from "../../mapping/names.ts";
import { syntax } from "../postgres/syntax.ts";
import { nameList } from "../sql/names.ts";

const HASHABLE = /^(tinyint|smallint|integer|bigint|numeric|character|nvarchar2|text|date|time|interval)/;

/** A server's defaults may be otherwise, and only rows can be locked one by one. */
export const CONTROL_STORAGE = "WITH (ORIENTATION = ROW) DISTRIBUTE BY HASH (name)";
export const STAGING_STORAGE = "WITH (ORIENTATION = ROW) DISTRIBUTE BY ROUNDROBIN";

export function storageOf(options: DwsOptions, table: string, columns: Column[], key: string[]): string {
  const { storage, compression } = options;
  const level = compression ? `, COMPRESSION = ${compression.toUpperCase()}` : "";
  return `WITH (ORIENTATION = ${storage.toUpperCase()}${level}) DISTRIBUTE BY ${distributionOf(options, table, columns, key)}`;
}

/** Each node checks a key for its own rows alone, so equal keys must meet on one. */
function distributionOf({ distribution }: DwsOptions, table: string, columns: Column[], key: string[]): string {
  const refuse = (problem: string): never => {
    throw new FerrylineError("refused", `destination.dws.distribution ${problem}`);
  };
  const names = columns.map(({ name }) => name);
  const isHashable = (name: string): boolean => HASHABLE.test(columns[names.indexOf(name)]!.native!.declaration);
  if (distribution === "roundrobin" && key.length > 0)
    refuse(
      `is roundrobin, with which ${table} could not have its primary key. Name columns of the key, or use replication.`,
    );
  if (typeof distribution === "string") return distribution.toUpperCase();

  const chosen = distribution?.map((given) => {
    const name =
      names[matchName(given, names) ?? -1] ?? refuse(`names ${given}, but ${table} has (${names.join(", ")}).`);
    if (key.length > 0 && !key.includes(name))
      refuse(`names ${name}, which is not in the key of ${table} (${key.join(", ")}). DWS needs that.`);
    if (!isHashable(name))
      refuse(`names ${name}, whose type DWS cannot distribute by. Choose integers, decimals, text or times.`);
    return name;
  });
  const hashed = [...new Set(chosen ?? key.filter(isHashable))];
  if (hashed.length > 0) return `HASH (${nameList(syntax, hashed)})`;
  return key.length > 0 ? "REPLICATION" : "ROUNDROBIN";
}
