import lz4 from "lz4js";
import type { BlockCodec } from "./blocks.ts";

export const lz4Blocks: BlockCodec = {
  decompress(block, mostBytes) {
    // No byte of a block stands for more than 255.
    const output = Buffer.alloc(Math.min(mostBytes, 255 * block.length));
    const length = lz4.decompressBlock(block, output, 0, block.length, 0);
    if (!(length <= output.length)) throw new Error("an LZ4 block is damaged, or longer than it may be");
    return output.subarray(0, length);
  },
};
