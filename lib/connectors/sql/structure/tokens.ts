import type { Expression, Token } from "../../../contracts/structure.ts";
import type { Syntax } from "../dialect.ts";

/** The first rule that matches wins. Patterns are sticky, and the value is the first group unless it is computed. */
export type LexRule = [kind: Token["kind"], pattern: RegExp, value?: (match: RegExpExecArray) => string];

export const NUMBER: LexRule = ["number", /(\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+)(?![\w$])/iy];
const ANY_OTHER: LexRule = ["symbol", /([^])/y];

/** Whatever `gap` matches becomes one space. */
export function lex(sql: string, rules: LexRule[], gap = /\s+/y): Token[] {
  const tokens: Token[] = [];
  const all = [...rules, ANY_OTHER];
  for (let at = 0; ;) {
    gap.lastIndex = at;
    const space = gap.test(sql) ? " " : "";
    if (space) at = gap.lastIndex;
    if (at >= sql.length) return tokens;
    for (const [kind, pattern, value] of all) {
      pattern.lastIndex = at;
      const match = pattern.exec(sql);
      if (!match) continue;
      tokens.push({ kind, text: space + match[0], value: value ? value(match) : match[1]! });
      at = pattern.lastIndex;
      break;
    }
  }
}

/** Whether it is this word or symbol, and not a name or string that reads the same. */
export function is(token: Token | undefined, value: string): boolean {
  return token?.value === value && (token.kind === "word" || token.kind === "symbol");
}

function depthChange(token: Token): number {
  return Number(is(token, "(")) - Number(is(token, ")"));
}

/** The place after the bracket that closes the one at `open`. */
export function afterGroup(tokens: Token[], open: number): number {
  let depth = 0;
  for (let at = open; at < tokens.length; at++) if ((depth += depthChange(tokens[at]!)) === 0) return at + 1;
  return tokens.length;
}

/** Cuts the tokens around the first pair of brackets. */
export function firstGroup(tokens: Token[]): { before: Token[]; inside: Token[]; after: Token[] } {
  const open = tokens.findIndex((token) => is(token, "("));
  if (open < 0) return { before: tokens, inside: [], after: [] };
  const end = afterGroup(tokens, open);
  return { before: tokens.slice(0, open), inside: tokens.slice(open + 1, end - 1), after: tokens.slice(end) };
}

/** The place of these words in a row, outside any brackets, or -1. */
export function findWords(tokens: Token[], ...words: string[]): number {
  let depth = 0;
  return tokens.findIndex(
    (token, at) => (depth += depthChange(token)) === 0 && words.every((word, step) => is(tokens[at + step], word)),
  );
}

export function listItems(tokens: Token[]): Token[][] {
  const items: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if ((depth += depthChange(token)) === 0 && is(token, ",")) items.push([]);
    else items.at(-1)!.push(token);
  }
  return items;
}

export function columnsIn({ tokens }: Expression): string[] {
  return tokens.filter(({ kind }) => kind === "column").map(({ value }) => value);
}

export function textOf(tokens: Token[]): string {
  return tokens
    .map(({ text }) => text)
    .join("")
    .trim();
}

/** For a server of the source's own flavour. */
export function nativeSql(syntax: Syntax, { tokens }: Expression): string {
  const spaced = ({ text, value }: Token): string => (text.startsWith(" ") ? " " : "") + syntax.name(value);
  return textOf(tokens.map((token) => (token.kind === "column" ? { ...token, text: spaced(token) } : token)));
}
