import { CAPITAL_Z, DATE_LENGTH, PLUS, POINT, SPACE, TIME_LENGTH, ZERO } from "../rows/ascii.ts";
import { plainMoment } from "./classify.ts";
import { INSTANT, TIMESTAMP } from "./traits.ts";

const CLOCK_END = DATE_LENGTH + 1 + TIME_LENGTH;
const scratch = Buffer.alloc(64);

/** The canonical text of a time such as `2024-02-29T23:59:59Z`, which most JSON has, without parsing it. */
export function isoMomentText(bytes: Buffer, start: number, end: number): string | undefined {
  const traits = plainMoment(bytes, start, end);
  if (!(traits & (TIMESTAMP | INSTANT))) return undefined;
  let length = 0;
  for (let at = start; at < end && bytes[at] !== PLUS && bytes[at] !== CAPITAL_Z; at++) scratch[length++] = bytes[at]!;
  scratch[DATE_LENGTH] = SPACE;
  while (length > CLOCK_END && (scratch[length - 1] === ZERO || scratch[length - 1] === POINT)) length--;
  return scratch.toString("latin1", 0, length) + (traits & INSTANT ? "+00" : "");
}
