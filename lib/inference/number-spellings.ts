import { COMMA, COMMA_OR_GROUP, GROUPED, NUMBER, OTHER, POINT, POINT_OR_GROUP, SPELT } from "./traits.ts";

/** A number's canonical text under each decimal mark that can read it. */
export interface NumberReadings {
  traits: number;
  point?: string;
  comma?: string;
}

/** Apostrophes and all kinds of space can only stand between thousands. */
const readerWith = (mark: string, between: string): RegExp =>
  new RegExp(
    String.raw`^([-+\u2212]?)(\d+|[1-9]\d{0,2}([${between}'\u2019 \u00a0\u202f])\d{3}(?:\3\d{3})*)(?:[${mark}](\d+))?$`,
  );
const WITH_POINT = readerWith(".", ",");
const WITH_COMMA = readerWith(",", ".");
const NOT_AS_PRINTED = /^(\+|-?0\d|-[0.]+$)/;

export function readNumber(text: string): NumberReadings | undefined {
  const [withPoint, withComma] = [WITH_POINT.exec(text), WITH_COMMA.exec(text)];
  const [point, comma] = [canonical(withPoint), canonical(withComma)];
  const some = point ?? comma;
  if (some === undefined) return undefined;
  let traits = NUMBER | (point === text ? 0 : SPELT) | (NOT_AS_PRINTED.test(some) ? OTHER : 0);
  if (point === undefined) traits |= COMMA;
  else if (comma === undefined) traits |= POINT;
  else if (point !== comma)
    return { traits: traits | (text.includes(".") ? POINT_OR_GROUP : COMMA_OR_GROUP), point, comma };
  return { traits: traits | ((withPoint ?? withComma)![3] ? GROUPED : 0), point, comma };
}

function canonical(match: RegExpExecArray | null): string | undefined {
  if (!match) return undefined;
  const [, sign, whole, between, fraction] = match;
  return (
    (sign === "\u2212" ? "-" : sign!) +
    (between ? whole!.replaceAll(between, "") : whole!) +
    (fraction ? `.${fraction}` : "")
  );
}
