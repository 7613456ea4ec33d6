/** Below this, a loop is faster than a call into the runtime. */
const SHORT = 160;

/** Bytes that can be read four at a time. */
export interface Words {
  bytes: Buffer;
  view: DataView;
}

export function wordsOf(bytes: Buffer): Words {
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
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
export class ByteList implements Words {
  bytes: Buffer;
  view: DataView;
  length = 0;

  constructor(capacity: number) {
    ({ bytes: this.bytes, view: this.view } = wordsOf(Buffer.allocUnsafe(capacity)));
  }

  /** Makes room for this many more, which may replace `bytes`. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + count));
    this.bytes.copy(larger, 0, 0, this.length);
    ({ bytes: this.bytes, view: this.view } = wordsOf(larger));
  }

  add(from: Buffer): void {
    this.reserve(from.length);
    this.bytes.set(from, this.length);
    this.length += from.length;
  }

  /** Faster than `add` for a few bytes. */
  addPart({ bytes: from, view: words }: Words, start = 0, end = from.length): void {
    this.reserve(end - start);
    const { bytes, view } = this;
    let at = this.length;
    this.length += end - start;
    if (end - start > SHORT) return void from.copy(bytes, at, start, end);
    for (; start + 4 <= end; start += 4, at += 4) view.setInt32(at, words.getInt32(start, true), true);
    while (start < end) bytes[at++] = from[start++]!;
  }

  finish(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
