// Run-length encoding, with the runs that are quick to find: equal steps, or else as many bits as the largest needs.
import type { Sink } from "../columnar/sink.ts";
import { LONGEST_RUN, WIDTHS } from "./specification.ts";

const [LONGEST_REPEAT, MOST_LITERALS] = [130, 128];
const [DIRECT, DELTA] = [0x40, 0xc0];

export function writeByteRuns(values: Uint8Array, sink: Sink): void {
  sink.reserve(2 * values.length);
  const repeatsAt = (at: number): boolean => values[at] === values[at + 1] && values[at] === values[at + 2];
  for (let start = 0, end = 1; start < values.length; start = end++) {
    if (repeatsAt(start)) {
      while (end - start < LONGEST_REPEAT && values[end] === values[start]) end++;
      sink.bytes[sink.length++] = end - start - 3;
      sink.bytes[sink.length++] = values[start]!;
    } else {
      while (end - start < MOST_LITERALS && end < values.length && !repeatsAt(end)) end++;
      sink.bytes[sink.length++] = 0x100 - (end - start);
      sink.add(values.subarray(start, end));
    }
  }
}

/** Bits come one to a byte, and wait until the stripe ends, because only its last byte may be padded. */
export class BitWriter {
  readonly #bytes: Sink;
  #count = 0;

  constructor(sink: Sink) {
    this.#bytes = sink;
  }

  /** Without `bits`, all are set. */
  add(count: number, bits: Uint8Array | undefined): void {
    const sink = this.#bytes;
    const length = (this.#count + count + 7) >> 3;
    sink.reserve(length - sink.length);
    const bytes = sink.bytes.fill(0, sink.length, length);
    for (let bit = 0, to = this.#count; bit < count; bit++, to++)
      bytes[to >> 3]! |= (bits ? bits[bit]! : 1) << (7 - (to & 7));
    sink.length = length;
    this.#count += count;
  }
}

const zigzags = new Int32Array(2 * LONGEST_RUN);

/** `words` has two for each value, the low one first. */
export function writeIntegerRuns(words: Int32Array, signed: boolean, sink: Sink): void {
  for (let first = 0; first < words.length; first += 2 * LONGEST_RUN) {
    const run = words.subarray(first, first + 2 * LONGEST_RUN);
    sink.reserve(4 * run.length + 32);
    if (!writeSteps(run, signed, sink)) writeDirect(signed ? zigzagged(run) : run, sink);
  }
}

function writeHeader(kind: number, code: number, count: number, sink: Sink): void {
  sink.bytes[sink.length++] = kind | (code << 1) | ((count - 1) >> 8);
  sink.bytes[sink.length++] = (count - 1) & 0xff;
}

function writeSteps(run: Int32Array, signed: boolean, sink: Sink): boolean {
  const high = run[1]!;
  const step = (run[2]! >>> 0) - (run[0]! >>> 0);
  if (run.length < 6 || Math.abs(high) >= 1 << 19 || (!signed && high < 0)) return false;
  for (let word = 2; word < run.length; word += 2) {
    if (run[word + 1] !== high || (run[word]! >>> 0) - (run[word - 2]! >>> 0) !== step) return false;
  }
  const base = high * 2 ** 32 + (run[0]! >>> 0);
  writeHeader(DELTA, 0, run.length / 2, sink);
  writeVarint(signed ? zigzag(base) : base, sink);
  writeVarint(zigzag(step), sink);
  return true;
}

function zigzagged(run: Int32Array): Int32Array {
  for (let word = 0; word < run.length; word += 2) {
    const sign = run[word + 1]! >> 31;
    zigzags[word] = (run[word]! << 1) ^ sign;
    zigzags[word + 1] = ((run[word + 1]! << 1) | (run[word]! >>> 31)) ^ sign;
  }
  return zigzags.subarray(0, run.length);
}

function writeDirect(run: Int32Array, sink: Sink): void {
  let [lows, highs] = [0, 0];
  for (let word = 0; word < run.length; word += 2) {
    lows |= run[word]!;
    highs |= run[word + 1]!;
  }
  const needed = highs === 0 ? 32 - Math.clz32(lows) : 64 - Math.clz32(highs);
  // Widths that line up with bytes are quicker both ways, and compress better.
  const width = [1, 2, 4].find((bits) => bits >= needed) ?? (needed + 7) & ~7;
  writeHeader(DIRECT, WIDTHS.indexOf(width), run.length / 2, sink);
  const { bytes } = sink;
  let at = sink.length;
  if (width < 8) {
    for (let word = 0; word < run.length; at++) {
      let byte = 0;
      for (let shift = 8 - width; shift >= 0 && word < run.length; shift -= width, word += 2)
        byte |= run[word]! << shift;
      bytes[at] = byte;
    }
  } else {
    for (let word = 0; word < run.length; word += 2) {
      for (let shift = width - 8; shift >= 0; shift -= 8)
        bytes[at++] = run[shift < 32 ? word : word + 1]! >> (shift & 31);
    }
  }
  sink.length = at;
}

/** Of a value below 2^52. */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

/** The room must have been reserved. */
export function writeVarint(value: number, sink: Sink): void {
  for (; value >= 0x80; value = Math.floor(value / 0x80)) sink.bytes[sink.length++] = (value & 0x7f) | 0x80;
  sink.bytes[sink.length++] = value;
}
