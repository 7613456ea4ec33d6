import { Sink } from "../columnar/sink.ts";

export const BLOCK_BYTES = 256 * 1024;

/** Undefined for a file that is not compressed. */
export type Pack = ((block: Buffer) => Buffer) | undefined;

/** One stream of a stripe, which is packed a block at a time as it grows. */
export class Output extends Sink {
  readonly #pack: Pack;
  readonly #blocks: Buffer[] = [];
  #packedBytes = 0;

  constructor(pack: Pack) {
    super();
    this.#pack = pack;
  }

  get heldBytes(): number {
    return this.#packedBytes + this.length;
  }

  packFullBlocks(): void {
    if (this.length >= BLOCK_BYTES) this.#packUpTo(this.length - (this.length % BLOCK_BYTES));
  }

  finish(): Buffer[] {
    this.#packUpTo(this.length);
    return this.#blocks;
  }

  #packUpTo(end: number): void {
    for (let start = 0; start < end; start += BLOCK_BYTES) {
      const block = this.#stored(this.bytes.subarray(start, Math.min(start + BLOCK_BYTES, end)));
      this.#blocks.push(block);
      this.#packedBytes += block.length;
    }
    this.length = this.bytes.copy(this.bytes, 0, end, this.length);
  }

  #stored(plain: Buffer): Buffer {
    if (!this.#pack) return Buffer.from(plain);
    const packed = this.#pack(plain);
    const isPlain = packed.length >= plain.length;
    const header = Buffer.alloc(3);
    header.writeUIntLE(isPlain ? plain.length * 2 + 1 : packed.length * 2, 0, 3);
    return Buffer.concat([header, isPlain ? plain : packed]);
  }
}
