import type { Expression, Token } from "../../../contracts/structure.ts";
import { is, lex, NUMBER, type LexRule } from "../../sql/structure/tokens.ts";

const NAME = /(?:"(?:[^"]|"")*"|[a-z_][a-z0-9_$]*)/.source;
const MODIFIER = /(?:\([-\d,]+\))?/.source;
const MORE_WORDS = /(?: (?:varying|precision|with(?:out)? time zone|year|month|day|hour|minute|second|to)\b)*/.source;
const ALIASES = new Map([
  ["~~", "like"],
  ["length", "char_length"],
  ["character_length", "char_length"],
  ["btrim", "trim"],
]);
const plain = ([text]: RegExpExecArray): string => ALIASES.get(text) ?? text.toLowerCase();

const RULES: LexRule[] = [
  ["string", /'((?:[^']|'')*)'/y, ([, text]) => text!.replaceAll("''", "'")],
  ["column", /"((?:[^"]|"")*)"/y, ([, text]) => text!.replaceAll('""', '"')],
  ["cast", new RegExp(`::(${NAME}(?:\\.${NAME})?${MODIFIER}${MORE_WORDS}${MODIFIER}(?:\\[\\])?)`, "y")],
  NUMBER,
  ["word", /[a-z_][\w$]*/iy, plain],
  ["symbol", /[-+*/<>=~!@#%^&|`?]+/y, plain],
];

/** `sql` is as the server prints it: keywords in upper case, and names in lower case or in quotes. */
export function expressionOf(sql: string, columns: ReadonlySet<string>, needs: string[] = []): Expression {
  const tokens = lex(sql, RULES);
  return {
    needs,
    tokens: tokens.map((token, at): Token => {
      if (token.kind !== "word" && token.kind !== "column") return token;
      const name = token.kind === "word" ? token.text.trim() : token.value;
      if (columns.has(name) && mayBeColumn(tokens, at)) return { ...token, kind: "column", value: name };
      // A quoted name of something else must not pass for a keyword.
      return token.kind === "word" ? token : { ...token, kind: "word", value: token.text.trim() };
    }),
  };
}

function mayBeColumn(tokens: Token[], at: number): boolean {
  const [before, after] = [tokens[at - 1], tokens[at + 1]];
  const isKeyword = tokens[at]!.kind === "word" && /[A-Z]/.test(tokens[at]!.text);
  const isField = tokens[at - 2]?.text.trim() === "EXTRACT";
  const isOther =
    ["COLLATE", "USING", "."].includes(before?.text.trim() ?? "") || after?.text === "(" || is(after, ".");
  return !isKeyword && !isField && !isOther;
}
