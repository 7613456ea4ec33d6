import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { environmentBin } from "../testbed/environments.ts";

// What sqlglot has no grammar for, it keeps as a Command, whatever the text. That proves nothing.
const SCRIPT = `
import json, logging, sys, sqlglot
from sqlglot import exp
logging.disable(logging.WARNING)
dialect, statements = json.load(sys.stdin)
sqlglot.Dialect.get_or_raise(dialect)

def problem(sql):
    try: trees = [tree for tree in sqlglot.parse(sql, read=dialect) if tree]
    except sqlglot.errors.SqlglotError as error: return str(error)
    if not trees: return "There is no statement."
    if any(tree.find(exp.Command) for tree in trees): return "It is only passed through as a command."
    if any(isinstance(tree, (exp.Alias, exp.Condition)) and not isinstance(tree, exp.Query) for tree in trees):
        return "It is read as an expression, not as a statement."

print(json.dumps([{"sql": sql, "problem": found} for sql in statements if (found := problem(sql))]))
`;

export interface Unparsed {
  sql: string;
  problem: string;
}

/** One Python process for all the statements. `dialect` is sqlglot's name: tsql, oracle, redshift, hive, spark... */
export async function unparsed(dialect: string, statements: string[]): Promise<Unparsed[]> {
  const python = promisify(execFile)(join(environmentBin("sqlglot"), "python"), ["-c", SCRIPT], {
    maxBuffer: Infinity,
  });
  python.child.stdin!.end(JSON.stringify([dialect, [...new Set(statements)]]));
  return JSON.parse((await python).stdout);
}

/** sqlglot is lenient: it takes LIMIT in every dialect, for one. So this finds broken SQL, but not all foreign SQL. */
export async function expectParsed(dialect: string, statements: string[]): Promise<void> {
  expect(statements).not.toEqual([]);
  expect(await unparsed(dialect, statements)).toEqual([]);
}
