import type { TableName } from "../sql/dialect.ts";

const COMMENT = /(?:--|\/\/|#[ !])[^\n]*|\/\*[^]*?(?:\*\/|$)/;
const HEREDOC = /\$(\w*)\$[^]*?\$\1\$/;
const quotedBy = (mark: string): string => String.raw`${mark}(?:[^${mark}\\]|\\[^]|${mark}${mark})*${mark}?`;
const QUOTED = new RegExp([COMMENT.source, HEREDOC.source, ...["'", '"', "`"].map(quotedBy)].join("|"), "y");
const ESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", 0: "\0" };

function quote(mark: string, value: string): string {
  return mark + value.replaceAll("\\", "\\\\").replaceAll(mark, `\\${mark}`).replaceAll("\0", "\\0") + mark;
}

export const name = (value: string): string => quote("`", value);
export const text = (value: string): string => quote("'", value);
export const qualified = (table: TableName): string => `${name(table.schema)}.${name(table.name)}`;

export const syntax = {
  name,
  text,
  quotedAt(sql: string, at: number): string | undefined {
    QUOTED.lastIndex = at;
    return QUOTED.exec(sql)?.[0];
  },
  backslashEscapes: (opening: string): boolean | undefined => opening.startsWith("'") || undefined,
};

/** Undoes the escapes that the server prints, in a field or between quotes. */
export function unescaped(printed: string): string {
  return printed.replace(/\\([^])/g, (_, character: string) => ESCAPED[character] ?? character);
}

/** Cuts SQL that the server printed at each separator that is outside brackets and quotes. */
export function splitOutside(sql: string, separator: string): string[] {
  const parts: string[] = [];
  let start = 0;
  for (let at = 0, depth = 0; at < sql.length; at += syntax.quotedAt(sql, at)?.length ?? 1) {
    if ("([".includes(sql[at]!)) depth++;
    else if (")]".includes(sql[at]!)) depth--;
    else if (depth === 0 && sql.startsWith(separator, at)) {
      parts.push(sql.slice(start, at));
      start = at + separator.length;
    }
  }
  return [...parts, sql.slice(start)].map((part) => part.trim()).filter(Boolean);
}
