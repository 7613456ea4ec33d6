import { BSON } from "mongodb";
import { decimalText } from "./decimals.ts";
import { driverValue, elementsOf, Type, type Element } from "./elements.ts";

const LAST_ISO_TIME = Date.UTC(10_000, 0) - 1;

export function doubleText(value: number): string {
  return Object.is(value, -0) ? "-0" : String(value);
}

/**
 * Extended JSON, in which every number has all its digits. With `exact`, it also says which type each number has.
 * The driver's own printer rounds an int64 or spells every number out, and sorts names that are digits.
 */
export function toJson(element: Element, exact: boolean): string {
  const { type, bytes, start, end } = element;
  const number = (wrapper: string, text: string): string =>
    exact || !/\d$/.test(text) ? `{"${wrapper}":"${text}"}` : text;
  switch (type) {
    case Type.string:
      return JSON.stringify(bytes.toString("utf8", start + 4, end - 1));
    case Type.object: {
      const members = elementsOf(bytes, start).map((each) => `${JSON.stringify(each.name)}:${toJson(each, exact)}`);
      return `{${members.join(",")}}`;
    }
    case Type.array: {
      const items = elementsOf(bytes, start).map((each) => toJson(each, exact));
      return `[${items.join(",")}]`;
    }
    case Type.int32:
      return String(bytes.readInt32LE(start));
    case Type.int64:
      return number("$numberLong", String(bytes.readBigInt64LE(start)));
    case Type.double:
      return number("$numberDouble", doubleText(bytes.readDoubleLE(start)));
    case Type.decimal:
      return number("$numberDecimal", exact ? String(driverValue(element)) : decimalText(bytes, start));
    case Type.boolean:
      return bytes[start] ? "true" : "false";
    case Type.null:
      return "null";
    case Type.objectId:
      return `{"$oid":"${bytes.toString("hex", start, end)}"}`;
    case Type.date: {
      const time = bytes.readBigInt64LE(start);
      const isPlain = time >= 0 && time <= LAST_ISO_TIME;
      return `{"$date":${isPlain ? `"${new Date(Number(time)).toISOString()}"` : `{"$numberLong":"${time}"}`}}`;
    }
    default:
      return BSON.EJSON.stringify(driverValue(element) ?? null, { relaxed: false });
  }
}
