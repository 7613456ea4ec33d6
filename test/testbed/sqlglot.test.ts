import { expect, test } from "vitest";
import { unparsed } from "../support/sqlglot.ts";

test("the SQL parser reports what is broken, what it only passes through, and what is no statement", async () => {
  const bad = ["SELECT (a FROM t", "SELECT 'a", "CREATE GADGET g", "VACUUM t", "FROB t", ""];
  const found = await unparsed("postgres", ["SELECT 1", "DROP TABLE t; CREATE TABLE t (a int)", ...bad]);
  expect(found.map(({ sql }) => sql)).toEqual(bad);
});
