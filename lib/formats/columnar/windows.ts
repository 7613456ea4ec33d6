import type { InputFile, Range } from "../format.ts";
import { readWhole } from "../read-whole.ts";
import { ensure } from "./errors.ts";

/** What a worker holds of one group's stored bytes, beside one block of each column. */
const GROUP_BYTES = 48 * 1024 * 1024;
const SMALLEST_WINDOW = 64 * 1024;

/** One column's part of a group of rows, through a window that moves forward. */
export class Window {
  readonly #file: InputFile;
  readonly #end: number;
  readonly #windowBytes: number;
  #window: Buffer;
  #windowEnd: number;

  constructor(file: InputFile, { start, end }: Range, windowBytes: number, known: Buffer = Buffer.alloc(0)) {
    this.#file = file;
    this.#end = end;
    this.#windowBytes = windowBytes;
    this.#window = known;
    this.#windowEnd = start + known.length;
  }

  get remaining(): number {
    return this.#window.length + this.#end - this.#windowEnd;
  }

  /** At least `length` bytes, or else all that remain. */
  async peek(length: number): Promise<Buffer> {
    if (this.#window.length < Math.min(length, this.remaining)) {
      const end = Math.min(this.#windowEnd + Math.max(length - this.#window.length, this.#windowBytes), this.#end);
      const chunks = [this.#window];
      for await (const chunk of this.#file.read(this.#windowEnd, end)) chunks.push(chunk);
      this.#window = Buffer.concat(chunks);
      this.#windowEnd = end;
    }
    return this.#window;
  }

  async take(length: number): Promise<Buffer> {
    ensure(length >= 0 && length <= this.remaining, "a block runs past the end of its column");
    const bytes = await this.peek(length);
    this.#window = bytes.subarray(length);
    return bytes.subarray(0, length);
  }
}

/** A small group comes in one request. In a large one, each column has its share of the memory. */
export async function openWindows(file: InputFile, ranges: Range[]): Promise<Window[]> {
  if (ranges.length === 0) return [];
  const first = ranges.reduce((least, { start }) => Math.min(least, start), Infinity);
  const span = ranges.reduce((most, { end }) => Math.max(most, end), 0) - first;
  const whole = span <= GROUP_BYTES ? await readWhole(file, first, first + span) : undefined;
  return ranges.map(({ start, end }) => {
    const share = Math.max(Math.ceil(((end - start) / span) * GROUP_BYTES), SMALLEST_WINDOW);
    return new Window(file, { start, end }, share, whole?.subarray(start - first, end - first));
  });
}
