// A reason names keys at most, and never a value, which the job may mask.
import type { Layout } from "./layout.ts";
import { LONGEST_KEY, type Flaw } from "./record.ts";
import type { Problem } from "./tokens.ts";

const SYNTAX: Record<Exclude<Problem, "depth">, string> = {
  value: "a value should be here. Text, NaN and Infinity need double quotes, and JSON has no comments or final commas",
  key: "a key in double quotes should be here. JSON has no comments, and no comma after the last member",
  colon: "a colon should follow the key",
  comma: 'a comma or a closing bracket should be here. Inside a string, write a quote as \\"',
  number: "a number is written wrongly. Put one with leading zeros in quotes, and a digit on both sides of a point",
  escape: "a backslash begins no escape. Write a backslash as \\\\",
  control: "a string holds a control character. Write a line break as \\n and a tab as \\t",
  "after-record": "other text follows the end of the record",
};

export const CUT_SHORT = "the file ends inside a document. Get a whole copy of it";
export const LINE_CUT_SHORT =
  "the line ends before the record does. Complete it, or set json.layout: documents if records span lines";

/** `place` is such as " at byte 7 of the record", or empty. */
export function syntaxReason(problem: Problem, place: string, { maxDepth }: Layout): string {
  if (problem === "depth")
    return `objects and arrays nest more than ${maxDepth} deep. Raise json.maxDepth if that is meant`;
  return `the JSON is not valid${place}: ${SYNTAX[problem]}`;
}

export function tooLongReason({ limit }: Layout): string {
  return `the record is longer than ${limit.text}. If it wraps an array of records, set json.node; otherwise raise json.maxRecordSize`;
}

export function flawReason({ kind }: Flaw, { encoding, maxKeys }: Layout): string {
  switch (kind) {
    case "not-object":
      return 'the record is not a JSON object. Write each as {"column": value}';
    case "not-utf8":
      return `the record is not valid ${encoding}. Set json.encoding to the file's, such as windows-1252 or gbk`;
    case "half-pair":
      return "a string holds half of a surrogate pair (\\uD800 to \\uDFFF), which is no character. Complete or remove it";
    case "duplicate":
      return "the record has this key twice. Remove one, or set json.duplicateKeys: last";
    case "long-key":
      return `a key is longer than ${LONGEST_KEY} characters, and cannot name a column. Shorten it`;
    case "many-keys":
      return `the records have more than ${maxKeys} different keys. If those are data, keep them in one nested object that is not flattened; otherwise raise json.maxKeys`;
  }
}
