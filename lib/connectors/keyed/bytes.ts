/** Below this, a loop is faster than a call into the runtime. */
const SHORT = 48;

/** Answers where the copy ends in `to`. */
export function copyBytes(from: Buffer, start: number, end: number, to: Buffer, at: number): number {
  if (end - start > SHORT) return at + from.copy(to, at, start, end);
  for (let index = start; index < end; index++) to[at++] = from[index]!;
  return at;
}

export function areEqual(bytes: Buffer, start: number, end: number, other: Buffer, from: number, to: number): boolean {
  if (end - start !== to - from) return false;
  while (start < end) if (bytes[start++] !== other[from++]) return false;
  return true;
}

/** Where `wanted` first lies wholly between the two places, or -1. It never looks beyond `end`. */
export function indexWithin(bytes: Buffer, start: number, end: number, wanted: Buffer): number {
  for (let at = start, last = end - wanted.length; at <= last; at++) {
    if (bytes[at] === wanted[0] && areEqual(bytes, at, at + wanted.length, wanted, 0, wanted.length)) return at;
  }
  return -1;
}

/** Whether a reader that splits at the separator would find one too early, were it put after this value. */
export function runsInto(bytes: Buffer, start: number, end: number, separator: Buffer): boolean {
  if (separator.length === 1) return indexWithin(bytes, start, end, separator) >= 0;
  return Buffer.concat([bytes.subarray(start, end), separator]).indexOf(separator) < end - start;
}

/** Bytes that are put together one piece after the other. */
export class ByteList {
  bytes: Buffer;
  length = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  /** Makes room for this many more, which may replace `bytes`. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + count));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  add(from: Buffer, start = 0, end = from.length): void {
    this.reserve(end - start);
    this.length = copyBytes(from, start, end, this.bytes, this.length);
  }

  finish(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
