declare module "unbzip2-stream/lib/bit_iterator.js" {
  export interface Bits {
    (count: number): number;
    bytesRead: number;
  }
  export default function bitIterator(nextBuffer: () => Buffer | undefined): Bits;
}

declare module "unbzip2-stream/lib/bzip2.js" {
  import type { Bits } from "unbzip2-stream/lib/bit_iterator.js";

  const bzip2: {
    /** Answers the size of the stream's blocks, in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Unpacks one block. Answers the stream's CRC so far, or null at its end. */
    decompress(bits: Bits, write: (byte: number) => void, work: Int32Array, size: number, crc: number): number | null;
  };
  export default bzip2;
}
