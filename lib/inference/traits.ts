// What a value is.
export const EMPTY = 1 << 0;
/** Text, or a value that some type would change: `00420`, `+1`, `1e3`, `-0`, a time with an offset. */
export const OTHER = 1 << 1;
export const BOOLEAN = 1 << 2;
export const NESTED = 1 << 3;
export const NUMBER = 1 << 4;
export const DATE = 1 << 5;
export const TIMESTAMP = 1 << 6;
export const INSTANT = 1 << 7;
export const MOMENT = DATE | TIMESTAMP | INSTANT;
export const KINDS = OTHER | BOOLEAN | NESTED | NUMBER | MOMENT;

// How it is written, if not in canonical text.
/** A standard form that every conversion and PostgreSQL read: `TRUE`, `2024-02-29T23:59:59Z`. */
export const STANDARD = 1 << 8;
/** Any other: `1,5`, `29 Feb 2024`. */
export const SPELT = 1 << 9;

// Of numbers.
/** A whole number beyond 64 bits. */
export const WIDE = 1 << 10;
/** It can be read only with this decimal mark. */
export const POINT = 1 << 11;
export const COMMA = 1 << 12;
/** `1.234` and `1,234` */
export const POINT_OR_GROUP = 1 << 13;
export const COMMA_OR_GROUP = 1 << 14;
export const GROUPED = 1 << 15;
/** The fraction is `.0`. */
export const POINT_ZERO = 1 << 16;
/** Any other fraction that ends in 0. */
export const TRAILING_ZERO = 1 << 17;

// Of dates.
/** It can be read only in this order. */
export const DAY_FIRST = 1 << 18;
export const MONTH_FIRST = 1 << 19;
/** `01/02/2024` */
export const EITHER_ORDER = 1 << 20;

/** A float as programs print a very small or large one: `9.3e-05`. With no sign, as in `1e3`, it may well be a code. */
export const EXPONENT = 1 << 21;

/** What stands between the numbers of a date whose order matters. */
export const SLASHES = 1 << 22;
export const POINTS = 1 << 23;
export const HYPHENS = 1 << 24;
export const DATE_SEPARATORS = SLASHES | POINTS | HYPHENS;

export const EVERY_TRAIT = (1 << 25) - 1;

/** Longer numbers count as text. */
export const MOST_DIGITS = 1000;
