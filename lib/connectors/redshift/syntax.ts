import { syntax as postgres } from "../postgres/syntax.ts";
import type { WarehouseSyntax } from "../warehouse/warehouse.ts";

const STRING = /'(?:[^'\\]|\\[^]|'')*'?/y;

/** As in PostgreSQL 8, a backslash is an escape in every string. */
export const syntax: WarehouseSyntax = {
  name: (name) => postgres.name(name),
  text: (value) => `'${value.replaceAll("\\", "\\\\").replaceAll("'", "''")}'`,
  textType: "character varying(65535)",
  quotedAt(sql, at) {
    STRING.lastIndex = at;
    return STRING.exec(sql)?.[0] ?? postgres.quotedAt(sql, at);
  },
  backslashEscapes: (opening) => /^e?'/i.test(opening) || undefined,
};
