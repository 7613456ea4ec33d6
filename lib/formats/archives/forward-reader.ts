/** More than the files that a worker has under way at once, since they do not read quite in order. */
const WINDOW_BYTES = 48 * 1024 * 1024;

/** Serves many ranges, asked for in about rising order, from one stream. They may be read at the same time. */
export class ForwardReader {
  readonly #open: (start: number) => AsyncIterable<Buffer>;
  readonly #isSeekable: boolean;
  #stream: AsyncIterator<Buffer> | undefined;
  /** The latest chunks, oldest first. */
  #window: { start: number; bytes: Buffer }[] = [];
  #end = 0;
  #turn: Promise<unknown> = Promise.resolve();

  /** A stream that is not seekable is opened only at 0. */
  constructor(open: (start: number) => AsyncIterable<Buffer>, isSeekable: boolean) {
    this.#open = open;
    this.#isSeekable = isSeekable;
  }

  /** Ends early where the stream does. The chunks are shared, and must not be changed. */
  async *read(start: number, end: number): AsyncIterable<Buffer> {
    for (let position = start; position < end;) {
      const next = this.#turn.then(() => this.#bytesAt(position));
      this.#turn = next.catch(() => {});
      const chunk = (await next)?.subarray(0, end - position);
      if (!chunk) return;
      position += chunk.length;
      yield chunk;
    }
  }

  async close(): Promise<void> {
    const stream = this.#stream;
    this.#stream = undefined;
    await stream?.return?.();
  }

  async #bytesAt(position: number): Promise<Buffer | undefined> {
    const isBehind = position < (this.#window[0]?.start ?? this.#end);
    const isFarAhead = this.#isSeekable && position > this.#end + WINDOW_BYTES;
    if (!this.#stream || isBehind || isFarAhead) {
      await this.close();
      this.#window = [];
      this.#end = this.#isSeekable ? position : 0;
      this.#stream = this.#open(this.#end)[Symbol.asyncIterator]();
    }
    while (position >= this.#end) {
      const next = await this.#stream.next().catch((error: unknown) => {
        // It would only say that it has ended to whoever asks next.
        this.#stream = undefined;
        throw error;
      });
      if (next.done) return undefined;
      this.#window.push({ start: this.#end, bytes: next.value });
      this.#end += next.value.length;
      while ((this.#window[1]?.start ?? Infinity) < this.#end - WINDOW_BYTES) this.#window.shift();
    }
    const { start, bytes } = this.#window.findLast((chunk) => chunk.start <= position)!;
    return bytes.subarray(position - start);
  }
}
