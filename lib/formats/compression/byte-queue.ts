/** Reads exact amounts from a stream of chunks. */
export class ByteQueue {
  readonly #chunks: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Fewer only where the stream ends. */
  async take(length: number): Promise<Buffer> {
    const parts = [this.#held];
    for (let held = this.#held.length; held < length; held += parts.at(-1)!.length) {
      const next = await this.#chunks.next();
      if (next.done) break;
      parts.push(next.value);
    }
    const bytes = parts.length > 1 ? Buffer.concat(parts) : this.#held;
    this.#held = bytes.subarray(length);
    return bytes.subarray(0, length);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
