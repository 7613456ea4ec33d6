// A bundle writes a constant into the loops that use it only if the constant's own file imports nothing.
export const SPACE = 0x20;
export const PLUS = 0x2b;
export const HYPHEN = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const CAPITAL_T = 0x54;
export const CAPITAL_Z = 0x5a;
export const LOWER_CASE_BIT = 0x20;

/** Of `2024-02-29`, `23:59:59` and `.999999`. */
export const DATE_LENGTH = 10;
export const TIME_LENGTH = 8;
export const MAX_FRACTION_LENGTH = 7;
