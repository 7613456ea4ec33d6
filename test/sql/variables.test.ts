import { describe, expect, test } from "vitest";
import { syntax as mysql } from "../../lib/connectors/mysql/syntax.ts";
import { syntax as postgres } from "../../lib/connectors/postgres/syntax.ts";
import { renderSql } from "../../lib/connectors/sql/template.ts";
import { between, databaseWith, insertRows, rowsIn, SERVERS } from "../support/databases.ts";
import { succeeds } from "../support/run-job.ts";

const VALUES = [
  "plain",
  "it's",
  "' OR '1'='1",
  "\\",
  "\\' OR 1=1 -- ",
  "*/ OR 1=1 /*",
  "\n OR 1=1 -- ",
  '$$ $é$ " ` ; ? $& #',
];

/** Each selects just the value, which `@` stands for. */
const COMMON = ["@", "'@'", "/* it's @ */ @", "-- it's @\n @", "substr('''@', 2)", "@; -- done"];
const POSTGRES = [
  "E'@'",
  "/* /* */ @ */ @",
  "/* /* */ it's */ @",
  "/*/**/*/ @",
  "left($$'$$, 0) || @",
  "left($é$'$é$, 0) || @",
  "left('\\', 0) || '@'",
  "left(E'\\'', 0) || '@'",
  '(SELECT @ AS "it\'s")',
  "1 AS é$$, @",
];
const MYSQL = [
  "# it's @\n @",
  "/* /* */ @",
  "substr('\\'@', 2)",
  'concat(left("\\"\'", 0), @)',
  "(SELECT @ AS `it's`)",
  "0--@, @",
];

function render(sql: string, value: string, isPostgres: boolean): string {
  const template = sql.split("@").flatMap((part, index) => (index === 0 ? [part] : [{ value }, part]));
  return renderSql(template, isPostgres ? postgres : mysql, "source.query");
}

describe.each(SERVERS)("a variable in %s", (engine) => {
  const isPostgres = engine === "postgres";

  test("stays a value among quotes, backslashes and comments", async () => {
    const database = await databaseWith(engine);
    for (const sql of [...COMMON, ...(isPostgres ? POSTGRES : MYSQL)]) {
      for (const value of VALUES) {
        const rows = await database
          .query(render(`SELECT ${sql}`, value, isPostgres))
          .catch((error) => [[error.message]]);
        expect.soft(rows[0]!.at(-1), sql).toBe(value);
      }
    }
  });

  test("is refused where it could not stay one", () => {
    const own = isPostgres
      ? ["$$@$$", "$a$@$a$", "$é$@$é$", "U&'@'", "E'\\@'", "E'a' -- goes on\n'@'"]
      : ["`@`", "'\\@'", "/*! @ */", "/*M! @ */", "/*! '*/' */ @"];
    for (const sql of ['"@"', ...own]) {
      expect
        .soft(() => render(sql, "x", isPostgres), sql)
        .toThrow(/source.query has a variable where it would not be a value/);
    }
    expect(() => render("@", "a\0", isPostgres)).toThrow(/NUL/);
    expect(() => render("1; SELECT @", "x", isPostgres)).toThrow(/more than one statement/);
    expect(() => render("a = @) OR (b = 1", "x", isPostgres)).toThrow(/closes a bracket/);
    expect(render("(')' /* ) */ = @)", ")", isPostgres)).toContain("/* ) */");
  });

  test("selects and clears only the rows that hold it", async () => {
    const value = VALUES.join("");
    const create = "CREATE TABLE t (s text, side text)";
    const [from, to] = await Promise.all([databaseWith(engine, create), databaseWith(engine, create)]);
    await insertRows(from, "t", [
      [value, "new"],
      ["other", "new"],
    ]);
    await insertRows(to, "t", [
      [value, "old"],
      ["other", "old"],
    ]);
    const job = between(from, to, { where: "s = ${v}" }, { clear: { where: "s = '${v}'" } });
    await succeeds({ ...job, variables: { v: value } });
    expect(await rowsIn(to)).toEqual([
      ["other", "old"],
      [value, "new"],
    ]);
  });
});
