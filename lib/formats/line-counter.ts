import type { InputFile } from "./format.ts";

/** About as much as a Lambda reads in half a minute. */
export const MAX_SCAN_BYTES = 2 * 1024 ** 3;

/** Where counting stands: `bytes` begin at `offset`, which is on `line`, and `chunks` follow them. */
interface Cursor {
  offset: number;
  line: number;
  bytes: Buffer;
  chunks: AsyncIterator<Buffer>;
}

/** The lines at offsets of a text file. It remembers what it has read, so that many calls cost about one pass. */
export class LineCounter {
  readonly #file: InputFile;
  readonly #lineBreak: number;
  /** The lines at some offsets, in rising order. */
  readonly #marks = [{ offset: 0, line: 1 }];
  /** Kept open on a stream, which would otherwise be read from its start for every call. */
  #cursor: Cursor | undefined;

  constructor(file: InputFile, lineBreak: number) {
    this.#file = file;
    this.#lineBreak = lineBreak;
  }

  async at(offsets: number[]): Promise<(number | undefined)[]> {
    const wanted = offsets.filter((offset) => offset <= MAX_SCAN_BYTES).sort((a, b) => a - b);
    const lines = new Map<number, number>();
    if (wanted.length > 0) {
      const isStream = this.#file.size === Infinity;
      if (this.#cursor && this.#cursor.offset > wanted[0]!) await this.close();
      const cursor = (this.#cursor ??= this.#open(wanted[0]!, isStream ? Infinity : wanted.at(-1)!));
      try {
        for (const offset of wanted) lines.set(offset, await this.#advance(cursor, offset));
      } catch (error) {
        await this.close();
        throw error;
      }
      if (!isStream) await this.close();
    }
    return offsets.map((offset) => lines.get(offset));
  }

  async close(): Promise<void> {
    const cursor = this.#cursor;
    this.#cursor = undefined;
    await cursor?.chunks.return?.();
  }

  #open(from: number, end: number): Cursor {
    const mark = this.#marks.findLast(({ offset }) => offset <= from)!;
    return { ...mark, bytes: Buffer.alloc(0), chunks: this.#file.read(mark.offset, end)[Symbol.asyncIterator]() };
  }

  async #advance(cursor: Cursor, offset: number): Promise<number> {
    while (cursor.offset + cursor.bytes.length < offset) {
      const next = await cursor.chunks.next();
      if (next.done) break;
      cursor.line += this.#breaksIn(cursor.bytes);
      cursor.offset += cursor.bytes.length;
      cursor.bytes = next.value;
      if (cursor.offset > this.#marks.at(-1)!.offset) this.#marks.push({ offset: cursor.offset, line: cursor.line });
    }
    const passed = cursor.bytes.subarray(0, offset - cursor.offset);
    cursor.line += this.#breaksIn(passed);
    cursor.offset += passed.length;
    cursor.bytes = cursor.bytes.subarray(passed.length);
    return cursor.line;
  }

  #breaksIn(bytes: Buffer): number {
    let count = 0;
    for (let at = -1; (at = bytes.indexOf(this.#lineBreak, at + 1)) >= 0;) count++;
    return count;
  }
}
