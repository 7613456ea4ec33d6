// The driver binds numbers as floats and times as dates, so both go as text, and the statement converts them.
import oracledb from "oracledb";
import type { Column } from "../../contracts/schema.ts";
import { clockText, momentText, parseDuration } from "../../rows/calendar.ts";
import { parseNumber, wholeDigits } from "../../rows/exact-number.ts";
import { nearestFloat } from "../../rows/floats.ts";
import { isMisfit, type Misfit } from "../../rows/rule.ts";
import { bytesOf, realMoment, type Encoder } from "../sql/plain/encoding.ts";
import { syntax, timeFrom } from "./syntax.ts";
import { isLob, partsOf } from "./types.ts";

/** A NUMBER has this many digits to the base of 100. */
const DIGIT_PAIRS = 20;
const [LEAST_MAGNITUDE, GREATEST_MAGNITUDE] = [-129, 126];
const EMPTY: Misfit = { problem: "is empty, which the column would store as NULL" };

export interface Binding {
  type: oracledb.DbType;
  encode: Encoder;
  /** The value to insert, given the placeholder. */
  sql(placeholder: string): string;
}

export function bindingOf(column: Column): Binding {
  const { type, native } = column;
  const { base, sizes } = partsOf(native!.declaration);
  const as = (wire: oracledb.DbType, encode: Encoder, sql = (placeholder: string) => placeholder): Binding => ({
    type: wire,
    encode,
    sql,
  });
  const filled = <Value extends string | Buffer>(value: Value): Value | Misfit =>
    value.length > 0 || isLob(column) ? value : EMPTY;
  switch (type.kind) {
    case "boolean":
      return as(oracledb.DB_TYPE_BOOLEAN, (text) => text === "true");
    case "integer":
    case "decimal": {
      const digits = base === "FLOAT" ? Math.ceil(sizes[0]! * Math.log10(2)) : Infinity;
      return as(
        oracledb.DB_TYPE_VARCHAR,
        (text) => numberText(text, digits),
        (value) => `TO_NUMBER(${value})`,
      );
    }
    case "float":
      return as(type.bits === 32 ? oracledb.DB_TYPE_BINARY_FLOAT : oracledb.DB_TYPE_BINARY_DOUBLE, (text) => {
        const number = parseNumber(text);
        return number ? nearestFloat(number, type.bits) : Number(text);
      });
    case "timestamp":
    case "instant": {
      const hasFraction = type.kind === "instant" || type.precision > 0;
      return as(
        oracledb.DB_TYPE_VARCHAR,
        (text) => timeText(text, hasFraction),
        (value) => timeFrom(type, value),
      );
    }
    case "duration":
      return as(oracledb.DB_TYPE_VARCHAR, intervalText, (value) => `TO_DSINTERVAL(${value})`);
    case "binary":
      return as(oracledb.DB_TYPE_RAW, (text) => filled(bytesOf(text)));
    default:
      return as(base.startsWith("N") ? oracledb.DB_TYPE_NVARCHAR : oracledb.DB_TYPE_VARCHAR, filled);
  }
}

/** The server would round without a word. */
function numberText(text: string, mostDigits: number): string | Misfit {
  const number = parseNumber(text);
  if (!number) return { problem: "is not a finite number" };
  if (!number.digits) return "0";
  const magnitude = wholeDigits(number);
  if (magnitude < LEAST_MAGNITUDE || magnitude > GREATEST_MAGNITUDE)
    return { problem: "is outside the range of a NUMBER" };
  const pairs = Math.ceil(magnitude / 2) - Math.floor(number.exponent / 2);
  if (pairs > DIGIT_PAIRS || number.digits.length > mostDigits)
    return { problem: "has more digits than the column keeps" };
  return `${number.negative ? "-" : ""}${number.digits}${number.exponent === 0 ? "" : `E${number.exponent}`}`;
}

function timeText(text: string, hasFraction: boolean): string | Misfit {
  const moment = realMoment(text);
  if (isMisfit(moment)) return moment;
  const { year, month, day, fraction } = moment;
  if (year === 1582 && month === 10 && day > 4 && day < 15) return { problem: "is a day that Oracle's calendar skips" };
  return momentText({ ...moment, fraction: hasFraction ? fraction || "0" : fraction }, "timestamp");
}

function intervalText(text: string): string | Misfit {
  const { negative, clock } = parseDuration(text) ?? {};
  if (!clock) return { problem: "is not a duration" };
  return `${negative ? "-" : "+"}${Math.floor(clock.hour / 24)} ${clockText({ ...clock, hour: clock.hour % 24 })}`;
}

/** One statement of array DML. `places` says which row of the batch each of `rows` is. */
export interface Insert {
  sql: string;
  definitions: { type: oracledb.DbType; maxSize?: number }[];
  rows: unknown[][];
  places: number[];
}

/** An empty value is bound as NULL, so rows with empty LOBs get statements of their own, which spell those out. */
export function insertsOf(table: string, columns: Column[], bindings: Binding[], rows: unknown[][]): Insert[] {
  const lobs = columns.flatMap((column, index) => (isLob(column) ? [index] : []));
  const groups = new Map<string, { empty: number[]; places: number[] }>();
  for (const [place, row] of rows.entries()) {
    const empty = lobs.filter((index) => (row[index] as string | Buffer | null)?.length === 0);
    if (!groups.has(empty.join())) groups.set(empty.join(), { empty, places: [] });
    groups.get(empty.join())!.places.push(place);
  }
  const names = columns.map(({ name }) => syntax.name(name)).join(", ");
  return [...groups.values()].map(({ empty, places }) => {
    const bound = bindings.flatMap((_, index) => (empty.includes(index) ? [] : [index]));
    const values = bindings.map((binding, index) => {
      if (!empty.includes(index)) return binding.sql(`:v${bound.indexOf(index) + 1}`);
      return columns[index]!.type.kind === "binary" ? "EMPTY_BLOB()" : "EMPTY_CLOB()";
    });
    const own = places.map((place) => (empty.length === 0 ? rows[place]! : bound.map((index) => rows[place]![index])));
    const definitions = bound.map((index, at) => definitionOf(bindings[index]!.type, own, at));
    return { sql: `INSERT INTO ${table} (${names}) VALUES (${values.join(", ")})`, definitions, rows: own, places };
  });
}

function definitionOf(type: oracledb.DbType, rows: unknown[][], at: number): Insert["definitions"][number] {
  const sized: oracledb.DbType[] = [oracledb.DB_TYPE_VARCHAR, oracledb.DB_TYPE_NVARCHAR, oracledb.DB_TYPE_RAW];
  if (!sized.includes(type)) return { type };
  let maxSize = 1;
  for (const row of rows) maxSize = Math.max(maxSize, Buffer.byteLength((row[at] as string | Buffer | null) ?? ""));
  return { type, maxSize };
}
