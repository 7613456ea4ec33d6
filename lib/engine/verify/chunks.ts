// Prints wait in the run's scratch folder, in chunks: the sums of each bucket, and then the prints, bucket by bucket.
import type { FileStore } from "../../contracts/file-store.ts";
import type { Position } from "../../contracts/source.ts";
import { scratchLost, type Scratch } from "../../store/scratch.ts";
import { PRINT_WORDS } from "./row-hash.ts";

/** A row's bucket is the first byte of its key's hash. */
export const BUCKETS = 256;
/** A count of rows, and a sum for each word of their hashes. */
export const SUM_WORDS = 3;
const SUM_MODULUS = 2 ** 52;
const HEADER_BYTES = BUCKETS * SUM_WORDS * Float64Array.BYTES_PER_ELEMENT;
const PRINT_BYTES = PRINT_WORDS * Int32Array.BYTES_PER_ELEMENT;
/** Finding a row again means reading from its chunk's start, so a chunk ends at the first safe place past this. */
const ENOUGH_ROWS = 128 * 1024;
const MOST_ROWS = 512 * 1024;

export interface Chunk {
  path: string;
  sums: number[];
  /** A place in the split that is not after the chunk's first row. */
  from?: Position;
}

/** Adds sums of any number of buckets to `totals`, which has as many, or one for them all. */
export function addSums(totals: Float64Array, sums: Iterable<number>): Float64Array {
  let at = 0;
  for (const sum of sums) {
    totals[at] = (totals[at]! + sum) % SUM_MODULUS;
    at = (at + 1) % totals.length;
  }
  return totals;
}

export class ChunkWriter {
  readonly #scratch: Scratch;
  readonly #chunks: Chunk[] = [];
  #pending: Int32Array[] = [];
  #rows = 0;
  #safePlace: Position | undefined;
  #from: Position | undefined;

  constructor(scratch: Scratch, from?: Position) {
    this.#scratch = scratch;
    this.#safePlace = from;
  }

  /** All the rows before this place have been added. */
  reach(place: Position): void {
    this.#safePlace = place;
  }

  async add(prints: Int32Array): Promise<void> {
    if (this.#rows >= (this.#safePlace === this.#from ? MOST_ROWS : ENOUGH_ROWS)) await this.#flush();
    if (this.#rows === 0) this.#from = this.#safePlace;
    this.#pending.push(prints);
    this.#rows += prints.length / PRINT_WORDS;
  }

  async finish(): Promise<Chunk[]> {
    if (this.#rows > 0) await this.#flush();
    return this.#chunks;
  }

  async #flush(): Promise<void> {
    const memory = new ArrayBuffer(HEADER_BYTES + this.#rows * PRINT_BYTES);
    const sums = new Float64Array(memory, 0, BUCKETS * SUM_WORDS);
    for (const prints of this.#pending) sumUp(prints, sums);
    const places = startsOf(sums);
    for (const prints of this.#pending) distribute(prints, places, new Int32Array(memory, HEADER_BYTES));
    const path = await this.#scratch.add(Buffer.from(memory));
    this.#chunks.push({ path, sums: [...addSums(new Float64Array(SUM_WORDS), sums)], from: this.#from });
    this.#pending = [];
    this.#rows = 0;
  }
}

function sumUp(prints: Int32Array, sums: Float64Array): void {
  for (let at = 0; at < prints.length; at += PRINT_WORDS) {
    const bucket = (prints[at]! >>> 24) * SUM_WORDS;
    sums[bucket]!++;
    sums[bucket + 1]! += prints[at + 2]! >>> 0;
    sums[bucket + 2]! += prints[at + 3]! >>> 0;
  }
}

/** The row at which each bucket begins, and at which the last one ends. */
function startsOf(sums: Float64Array): Int32Array {
  const starts = new Int32Array(BUCKETS + 1);
  for (let bucket = 0; bucket < BUCKETS; bucket++) starts[bucket + 1] = starts[bucket]! + sums[bucket * SUM_WORDS]!;
  return starts;
}

function distribute(prints: Int32Array, places: Int32Array, sorted: Int32Array): void {
  for (let at = 0; at < prints.length; at += PRINT_WORDS) {
    const to = places[prints[at]! >>> 24]!++ * PRINT_WORDS;
    for (let word = 0; word < PRINT_WORDS; word++) sorted[to + word] = prints[at + word]!;
  }
}

/** The prints of the buckets from `first` up to `end`. */
export type ReadBuckets = (first: number, end: number) => Promise<Int32Array>;

/** Adds the sums of the chunk's buckets to `totals`. */
export async function openChunk(files: FileStore, { path }: Chunk, totals: Float64Array): Promise<ReadBuckets> {
  const file = await files.stat(path);
  if (!file) throw scratchLost();
  const read = async (start: number, end: number): Promise<ArrayBuffer> => {
    const bytes = new Uint8Array(end - start);
    let at = 0;
    for await (const piece of start < end ? files.read(path, { version: file.version, start, end }) : []) {
      bytes.set(piece, at);
      at += piece.length;
    }
    return bytes.buffer;
  };
  const sums = new Float64Array(await read(0, HEADER_BYTES));
  addSums(totals, sums);
  const starts = startsOf(sums);
  const offsetOf = (bucket: number): number => HEADER_BYTES + starts[bucket]! * PRINT_BYTES;
  return async (first, end) => new Int32Array(await read(offsetOf(first), offsetOf(end)));
}
