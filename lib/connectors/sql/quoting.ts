export const STANDARD_STRING = /'(?:[^']|'')*'?/;
export const STANDARD_NAME = /"(?:[^"]|"")*"?/;
export const FLAT_COMMENT = /\/\*[^]*?(?:\*\/|$)/;

/** A `Syntax.quotedAt` for these kinds of token. */
export function quotedBy(...kinds: RegExp[]): (sql: string, at: number) => string | undefined {
  const any = new RegExp(kinds.map(({ source }) => source).join("|"), "y");
  return (sql, at) => {
    any.lastIndex = at;
    return any.exec(sql)?.[0];
  };
}

/** The block comment that begins this text, where those nest, which no regular expression can follow. */
export function nestedComment(rest: string): string {
  let depth = 0;
  for (const { 0: mark, index } of rest.matchAll(/\/\*|\*\//g)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return rest.slice(0, index + mark.length);
  }
  return rest;
}

export function standardText(value: string): string {
  return `'${value.replaceAll("'", "''")}'`;
}
