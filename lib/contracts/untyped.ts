import type { Column } from "./schema.ts";

/** What a column's values look like, with none of them in it. Plain JSON. */
export interface Profile {
  /** Each trait that some value has: see `inference/traits.ts`. */
  traits: number;
  /** The most digits before a decimal mark. */
  digits: number;
  /** The fewest and the most digits after it. */
  leastScale: number;
  mostScale: number;
}

/** What the job and the file say about how values are written. */
export interface Notation {
  decimal?: "." | ",";
  /** How likely a decimal comma is in such a file: hardly with commas between fields, and quite so with semicolons. */
  comma: "unlikely" | "possible" | "likely";
  dateOrder?: "day-first" | "month-first";
  datePattern?: string;
  /** The earliest that a two-digit year in that pattern stands for. */
  firstYear?: number;
  /** The file has no other way to leave out a number or a date than the empty string. */
  emptyIsNull?: boolean;
  /** A new table gets the column as text. */
  keepText?: boolean;
  /** The values are JSON's, and are read as JSON text once the column is given that type. */
  json?: boolean;
  /** The files differ in format or delimiter, so the values of one say nothing of how another writes its own. */
  mixed?: boolean;
}

/** On a text column whose source declares no types. Its destination decides what the text stands for. */
export interface Untyped {
  profile: Profile;
  /** False while the profile comes from a sample. */
  whole: boolean;
  notation: Notation;
}

/** A column as a new table takes it. */
export interface InferredColumn extends Column {
  /** Its type is right for as long as the values stay within these. */
  bounds?: Profile;
  /** Set where all such values are in forms that PostgreSQL reads as they are. */
  isStandard?: boolean;
}

/** The bounds on the values of a source's column, by its place. */
export interface Expectation {
  column: number;
  bounds: Profile;
}
