/*
 * Hot loops test four bytes at a time, read as one little-endian word. A test answers with marks:
 * the top bit of each byte that matched. The first mark is exact; those after it may be false.
 */

const ONES = 0x01010101;
const TOP_BITS = 0x80808080 | 0;

export function fourOf(byte: number): number {
  return Math.imul(byte, ONES);
}

export function marksEqual(word: number, four: number): number {
  const difference = word ^ four;
  return (difference - ONES) & ~difference & TOP_BITS;
}

/** Marks CR and every byte below it, since one test for both line breaks is cheaper than two. */
export function marksControl(word: number): number {
  return (word - 0x0e0e0e0e) & ~word & TOP_BITS;
}

export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

export function wordsOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
