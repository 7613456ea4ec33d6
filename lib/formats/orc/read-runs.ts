// Run-length decoding. A 64-bit integer is two words, the low one first, since a BigInt is an allocation.
import { ensure } from "../columnar/errors.ts";
import type { Input } from "./input.ts";
import { LONGEST_RUN, WIDTHS } from "./specification.ts";

const LONGEST_VARINT = 10;
/** Room for a whole run beyond the values that were asked for. */
const RUN_BYTES = 16 + (LONGEST_RUN + 32) * LONGEST_VARINT;
/** A run of one value has a header and a patch of its own. */
const MOST_BYTES_PER_VALUE = 32;

export class ByteRuns {
  readonly #input: Input;
  #left = 0;
  /** Undefined in a run of literals. */
  #repeated: number | undefined;

  constructor(input: Input) {
    this.#input = input;
  }

  async read(count: number): Promise<Uint8Array> {
    const input = this.#input;
    await input.fill(count * 2 + 2);
    const values = new Uint8Array(count);
    for (let done = 0; done < count;) {
      let { at } = input;
      if (this.#left === 0) {
        const header = input.bytes[at++] ?? 0;
        this.#left = header < 0x80 ? header + 3 : 0x100 - header;
        this.#repeated = header < 0x80 ? (input.bytes[at++] ?? 0) : undefined;
      }
      const length = Math.min(this.#left, count - done);
      if (this.#repeated === undefined) values.set(input.bytes.subarray(at, (at += length)), done);
      else values.fill(this.#repeated, done, done + length);
      input.moveTo(at);
      this.#left -= length;
      done += length;
    }
    return values;
  }
}

export class BitRuns {
  readonly #bytes: ByteRuns;
  #byte = 0;
  #left = 0;

  constructor(input: Input) {
    this.#bytes = new ByteRuns(input);
  }

  /** One byte for each bit. */
  async read(count: number): Promise<Uint8Array> {
    const bytes = await this.#bytes.read(Math.max(Math.ceil((count - this.#left) / 8), 0));
    const bits = new Uint8Array(count);
    let [byte, left] = [this.#byte, this.#left];
    for (let bit = 0, next = 0; bit < count; bit++) {
      if (left === 0) {
        byte = bytes[next++]!;
        left = 8;
      }
      bits[bit] = (byte >> --left) & 1;
    }
    [this.#byte, this.#left] = [byte, left];
    return bits;
  }
}

const scratch = new Int32Array(2 * 32);

export class IntegerRuns {
  readonly #input: Input;
  readonly #signed: boolean;
  readonly #isVersion2: boolean;
  /** What the last run gave beyond the values that were asked for. */
  #spare = new Int32Array(0);

  constructor(input: Input, signed: boolean, isVersion2: boolean) {
    this.#input = input;
    this.#signed = signed;
    this.#isVersion2 = isVersion2;
  }

  /** Two words for each value. */
  async read(count: number): Promise<Int32Array> {
    const input = this.#input;
    const words = new Int32Array(2 * (count + LONGEST_RUN));
    words.set(this.#spare);
    let end = this.#spare.length;
    while (end < 2 * count) {
      if (input.bytes.length - input.at < RUN_BYTES) await input.fill(RUN_BYTES + MOST_BYTES_PER_VALUE * LONGEST_RUN);
      end = this.#isVersion2 ? this.#runOfVersion2(words, end) : this.#runOfVersion1(words, end);
    }
    this.#spare = words.slice(2 * count, end);
    return words.subarray(0, 2 * count);
  }

  #runOfVersion1(words: Int32Array, first: number): number {
    const { bytes } = this.#input;
    let { at } = this.#input;
    const header = bytes[at++] ?? 0;
    const end = first + 2 * (header < 0x80 ? header + 3 : 0x100 - header);
    if (header < 0x80) {
      const step = (bytes[at++]! << 24) >> 24;
      at = varint(bytes, at, words, first, this.#signed);
      for (let word = first + 2; word < end; word += 2) add(words, word, word - 2, step, step >> 31);
    } else {
      for (let word = first; word < end; word += 2) at = varint(bytes, at, words, word, this.#signed);
    }
    this.#input.moveTo(at);
    return end;
  }

  #runOfVersion2(words: Int32Array, first: number): number {
    const { bytes } = this.#input;
    let { at } = this.#input;
    const header = bytes[at++] ?? 0;
    const isShortRepeat = header >> 6 === 0;
    const end = first + 2 * (isShortRepeat ? (header & 7) + 3 : ((header & 1) << 8) + (bytes[at++] ?? 0) + 1);
    const code = (header >> 1) & 31;
    if (isShortRepeat) {
      at = unpack(bytes, at, 8 * ((header >> 3) + 1), words, first, first + 2);
      if (this.#signed) unzigzag(words, first);
      for (let word = first + 2; word < end; word++) words[word] = words[word - 2]!;
    } else if (header >> 6 === 1) {
      at = unpack(bytes, at, WIDTHS[code]!, words, first, end);
      if (this.#signed) for (let word = first; word < end; word += 2) unzigzag(words, word);
    } else if (header >> 6 === 2) {
      at = patchedRun(bytes, at, WIDTHS[code]!, words, first, end);
    } else {
      at = deltaRun(bytes, varint(bytes, at, words, first, this.#signed), code && WIDTHS[code]!, words, first, end);
    }
    this.#input.moveTo(at);
    return end;
  }
}

/** The first value is in place. The first step gives all the others their sign, or with no width, their size. */
function deltaRun(bytes: Buffer, at: number, width: number, words: Int32Array, first: number, end: number): number {
  at = varint(bytes, at, scratch, 0, true);
  const [low, high] = [scratch[0]!, scratch[1]!];
  const fixedEnd = width === 0 ? end : Math.min(first + 4, end);
  for (let word = first + 2; word < fixedEnd; word += 2) add(words, word, word - 2, low, high);
  at = unpack(bytes, at, width, words, fixedEnd, end);
  for (let word = fixedEnd; word < end; word += 2) {
    if (high < 0) negate(words, word);
    add(words, word, word - 2, words[word]!, words[word + 1]!);
  }
  return at;
}

/** Offsets from a base, of which a few have more bits in a list of patches. */
function patchedRun(bytes: Buffer, at: number, width: number, words: Int32Array, first: number, end: number): number {
  const [sizes, list] = [bytes[at++] ?? 0, bytes[at++] ?? 0];
  const baseBits = 8 * ((sizes >> 5) + 1);
  at = unpack(bytes, at, baseBits, scratch, 0, 2);
  const magnitude = BigInt.asUintN(baseBits - 1, bigAt(scratch, 0));
  const base = magnitude === bigAt(scratch, 0) ? magnitude : -magnitude;
  at = unpack(bytes, at, width, words, first, end);

  const patchBits = WIDTHS[sizes & 31]!;
  const entryBits = WIDTHS.find((bits) => bits >= patchBits + (list >> 5) + 1);
  ensure(entryBits !== undefined, "a patch is too wide");
  at = unpack(bytes, at, entryBits, scratch, 0, 2 * (list & 31));
  for (let entry = 0, word = first; entry < (list & 31); entry++) {
    const both = bigAt(scratch, 2 * entry);
    word += 2 * Number(both >> BigInt(patchBits));
    ensure(word < end, "a patch lies outside its run");
    const patch = BigInt.asUintN(64, BigInt.asUintN(patchBits, both) << BigInt(width));
    words[word]! |= Number(patch & 0xffffffffn);
    words[word + 1]! |= Number(patch >> 32n);
  }
  const [low, high] = [Number(BigInt.asIntN(32, base)), Number(base >> 32n)];
  for (let word = first; word < end; word += 2) add(words, word, word, low, high);
  return at;
}

/** Big-endian bits, padded to a whole byte. */
function unpack(bytes: Buffer, at: number, width: number, words: Int32Array, first: number, end: number): number {
  if ((width & 7) === 0) {
    for (let word = first; word < end; word += 2) {
      let [low, high] = [0, 0];
      for (let bits = width; bits > 32; bits -= 8) high = (high << 8) | bytes[at++]!;
      for (let bits = Math.min(width, 32); bits > 0; bits -= 8) low = (low << 8) | bytes[at++]!;
      words[word] = low;
      words[word + 1] = high;
    }
    return at;
  }
  // Such widths are below 32.
  for (let word = first, byte = 0, left = 0; word < end; word += 2) {
    let value = 0;
    let needed = width;
    for (; needed > left; needed -= left, byte = bytes[at++]!, left = 8)
      value = (value << left) | (byte & ((1 << left) - 1));
    left -= needed;
    words[word] = (value << needed) | ((byte >> left) & ((1 << needed) - 1));
    words[word + 1] = 0;
  }
  return at;
}

function varint(bytes: Buffer, at: number, words: Int32Array, word: number, signed: boolean): number {
  let [low, high] = [0, 0];
  for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    ensure(shift < 7 * LONGEST_VARINT, "a number has no end");
    byte = bytes[at++] ?? 0;
    if (shift < 32) low |= (byte & 0x7f) << shift;
    if (shift >= 28) high |= shift === 28 ? (byte & 0x7f) >> 4 : (byte & 0x7f) << (shift - 32);
  }
  words[word] = low;
  words[word + 1] = high;
  if (signed) unzigzag(words, word);
  return at;
}

function unzigzag(words: Int32Array, word: number): void {
  const sign = -(words[word]! & 1);
  words[word] = ((words[word]! >>> 1) | (words[word + 1]! << 31)) ^ sign;
  words[word + 1] = (words[word + 1]! >>> 1) ^ sign;
}

function add(words: Int32Array, to: number, from: number, low: number, high: number): void {
  const sum = (words[from]! >>> 0) + (low >>> 0);
  words[to + 1] = words[from + 1]! + high + (sum > 0xffffffff ? 1 : 0);
  words[to] = sum;
}

function negate(words: Int32Array, word: number): void {
  words[word + 1] = ~words[word + 1]! + (words[word] === 0 ? 1 : 0);
  words[word] = -words[word]!;
}

function bigAt(words: Int32Array, word: number): bigint {
  return (BigInt(words[word + 1]! >>> 0) << 32n) | BigInt(words[word]! >>> 0);
}

/** Exact up to 2^53. */
export function numberAt(words: Int32Array, value: number): number {
  return words[2 * value + 1]! * 2 ** 32 + (words[2 * value]! >>> 0);
}
