export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const LOWER_E = 0x65;
export const LOWER_F = 0x66;
export const LOWER_N = 0x6e;
export const LOWER_T = 0x74;
export const LOWER_U = 0x75;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

/** A text that is scanned is followed by this many zeros. They end every token, so no loop needs to test for the end. */
export const PADDING = 8;

export function isDigit(byte: number): boolean {
  return (byte ^ ZERO) < 10;
}

/** The top bit of each byte of a word that a string must escape. Only the first mark is exact. */
export function marksSpecial(word: number): number {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return ((word - 0x20202020) | (quotes - 0x01010101) | (backslashes - 0x01010101)) & ~word & 0x80808080;
}

export function padded(pieces: Buffer[]): Buffer {
  return Buffer.concat([...pieces, Buffer.alloc(PADDING)]);
}
