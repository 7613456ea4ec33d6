import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { environmentBin } from "../testbed/environments.ts";

const PRELUDE = `
import sys, json, decimal, datetime, pyarrow as pa, pyarrow.parquet as pq, pyarrow.orc as orc
args = json.loads(sys.argv[1])

def _cell(value, kind):
    if value is None: return None
    if pa.types.is_boolean(kind): return "true" if value else "false"
    if isinstance(value, bytes): return "\\\\x" + value.hex()
    if isinstance(value, decimal.Decimal): return format(value, "f")
    if isinstance(value, float): return repr(value)
    return value if pa.types.is_nested(kind) else str(value)

def _cells(column):
    if pa.types.is_temporal(column.type): return column.cast(pa.string()).to_pylist()
    return [_cell(value, column.type) for value in column.to_pylist()]

def described(table):
    rows = [list(row) for row in zip(*map(_cells, table.columns))]
    return {"names": table.column_names, "types": [str(field.type) for field in table.schema], "rows": rows}

def answer(value): print(json.dumps(value, default=str))
`;

/** Runs Python with `pa`, `pq`, `orc`, `args` and `described(table)` at hand. Gives what it passes to `answer`. */
export async function pyarrow<T = unknown>(script: string, args: unknown = null): Promise<T> {
  const python = join(environmentBin("arrow"), "python");
  const options = { maxBuffer: Infinity };
  const { stdout } = await promisify(execFile)(python, ["-c", PRELUDE + script, JSON.stringify(args)], options);
  return stdout === "" ? (undefined as T) : JSON.parse(stdout);
}

export interface ArrowTable {
  names: string[];
  types: string[];
  /** Text with every digit, but floats as Python prints them, instants ending in Z, and nested values as they are. */
  rows: unknown[][];
}

/** One Python process for all the files. A Parquet path may be a folder. */
export function readWithPyarrow(format: "parquet" | "orc", ...paths: string[]): Promise<ArrowTable[]> {
  return pyarrow(`answer([described(${format === "orc" ? "orc" : "pq"}.read_table(path)) for path in args])`, paths);
}
