import type { Content, Place } from "../support/places.ts";

export const AWKWARD_NAME = 'Order "é" `it\'s` 100%?';

const VALUES = [
  null,
  "",
  " ",
  "NULL",
  "\\N",
  "\\.",
  "\n\\.\n",
  "00420",
  "red,green",
  "up\r\ndown\r",
  '6" nail',
  "it's",
  "C:\\",
  "\\'; --",
  "tab\there ",
  "\b\f\v\x1a\x7f",
  "\ufeffbom",
  "🚚𠮷é",
  "? $1 :name",
  "long ".repeat(12_000),
];

export const AWKWARD: Content = {
  columns: ["Order", "a b", "x.y", 'q"t`', "why?", "it's\\é"],
  rows: VALUES.map((_, row) => [
    String(row),
    ...[0, 1, 2, 3, 4].map((shift) => VALUES[(row + shift) % VALUES.length]!),
  ]),
};

export function awkwardFor({ awkward }: Place): { name: string; content: Content } {
  return { name: awkward?.name ?? AWKWARD_NAME, content: { ...AWKWARD, columns: awkward?.columns ?? AWKWARD.columns } };
}
