import { expect, test } from "vitest";
import { syntax } from "../../lib/connectors/mysql/syntax.ts";
import { expressionOf } from "../../lib/connectors/postgres/structure/expression.ts";
import { columnOf } from "../../lib/connectors/postgres/types.ts";
import { translate } from "../../lib/connectors/sql/structure/translate.ts";

const columns = [columnOf("n", "integer", true), columnOf("a`b", "text", true), columnOf("lower", "text", true)];

function translated(sql: string): string | undefined {
  return translate(expressionOf(sql, new Set(columns.map(({ name }) => name))), "condition", { syntax, columns });
}

test.each([
  ["((n > '-5'::integer) AND (n IS NOT NULL))", "((`n` > (-5)) AND (`n` IS NOT NULL))"],
  ["(lower(lower) <> ALL (ARRAY['a'::text, 'b'::text]))", "(lower(`lower`) NOT IN ('a', 'b'))"],
  [`("a\`b" = '\\'') OR 1 = 1 -- '::text)`, "(`a``b` = '\\\\'') OR 1 = 1 -- ')"],
])("%s is written anew", (sql, expected) => {
  expect(translated(sql)).toBe(expected);
});

test.each([
  "(sleep(5) = 0)",
  `("lower"(lower) = 'a'::text)`,
  "(n = '1); DROP TABLE t; --'::integer)",
  "((n / 2) = 1)",
  "(lower > 'a'::text)",
  "((n)::text = 'a'::text)",
  "(n = 1); SELECT 1",
])("%s has no translation", (sql) => {
  expect(translated(sql)).toBeUndefined();
});
