// Accepts canonical dates and times without making a string. Whatever is in doubt is left to the full rules.
import { COLON, DATE_LENGTH, HYPHEN, MAX_FRACTION_LENGTH, PLUS, POINT, SPACE, TIME_LENGTH, ZERO } from "./ascii.ts";
import { daysInMonth } from "./calendar.ts";

/** Larger than any field when the bytes are not two digits. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]! ^ ZERO;
  const ones = bytes[at + 1]! ^ ZERO;
  return tens < 10 && ones < 10 ? tens * 10 + ones : 10_000;
}

export function isPlainDate(bytes: Buffer, start: number, end: number): boolean {
  if (end - start !== DATE_LENGTH || bytes[start + 4] !== HYPHEN || bytes[start + 7] !== HYPHEN) return false;
  const year = twoDigits(bytes, start) * 100 + twoDigits(bytes, start + 2);
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1) return false;
  return day <= 28 || day <= daysInMonth(year, month);
}

export function isPlainTime(bytes: Buffer, start: number, end: number, precision: number): boolean {
  const point = start + TIME_LENGTH;
  if (end < point || bytes[start + 2] !== COLON || bytes[start + 5] !== COLON) return false;
  if (twoDigits(bytes, start) > 23 || twoDigits(bytes, start + 3) > 59 || twoDigits(bytes, start + 6) > 59)
    return false;
  if (end === point) return true;
  if (bytes[point] !== POINT || end === point + 1 || end > point + MAX_FRACTION_LENGTH) return false;
  for (let at = point + 1; at < end; at++) {
    if ((bytes[at]! ^ ZERO) > (at - point <= precision ? 9 : 0)) return false;
  }
  return true;
}

export function isPlainTimestamp(bytes: Buffer, start: number, end: number, precision: number): boolean {
  const space = start + DATE_LENGTH;
  return bytes[space] === SPACE && isPlainTime(bytes, space + 1, end, precision) && isPlainDate(bytes, start, space);
}

export function isPlainInstant(bytes: Buffer, start: number, end: number, precision: number): boolean {
  return (
    isPlainTimestamp(bytes, start, end - 3, precision) && bytes[end - 3] === PLUS && twoDigits(bytes, end - 2) === 0
  );
}
