import { expect, test } from "vitest";
import type { Column, LogicalType } from "../../lib/contracts/schema.ts";
import { writeJson } from "./support.ts";

const column = (type: LogicalType, name = "v"): Column => ({ name, type, nullable: true });
const JSON_TEXT: LogicalType = { kind: "json", storage: "text" };
const arrayOf = (items: LogicalType): LogicalType => ({ kind: "native", name: "array", items });

test.each<[LogicalType, string, string]>([
  [{ kind: "integer", bits: 64 }, "-9223372036854775808", "-9223372036854775808"],
  [{ kind: "decimal" }, "0.142857142857142857142857142857142857142850", "0.142857142857142857142857142857142857142850"],
  [{ kind: "decimal" }, "NaN", '"NaN"'],
  [{ kind: "float", bits: 64 }, "-Infinity", '"-Infinity"'],
  [{ kind: "float", bits: 64 }, "1e+100", "1e+100"],
  [{ kind: "float", bits: 64 }, "-0", "-0"],
  [{ kind: "year" }, "0000", '"0000"'],
  [{ kind: "boolean" }, "false", "false"],
  [{ kind: "text" }, "00420", '"00420"'],
  [{ kind: "text" }, "\x01".repeat(5000), `"${"\\u0001".repeat(5000)}"`],
  [{ kind: "binary" }, "\\x00ff", '"\\\\x00ff"'],
  [JSON_TEXT, '{\r\n "k": 1.10,\n "k": "\\n"\n}\n', '{ "k": 1.10, "k": "\\n"}'],
  [JSON_TEXT, "null", "null"],
  [JSON_TEXT, "12", "12"],
  [arrayOf({ kind: "text" }), "{a,b,c,d,e,f,g,h,NULL}", '["a","b","c","d","e","f","g","h",null]'],
  [arrayOf({ kind: "integer", bits: 64 }), "{{1},{9007199254740993}}", "[[1],[9007199254740993]]"],
])("value %# is written exactly", async (type, cell, written) => {
  expect((await writeJson([column(type)], [[cell], [cell]])).text).toBe(`{"v":${written}}\n`.repeat(2));
});

test("NULL is null, but in a JSON column it is a missing key", async () => {
  const columns = [column(JSON_TEXT, "j"), column({ kind: "text" }, "s")];
  expect((await writeJson(columns, [[null, null]])).text).toBe('{"s":null}\n');
  expect((await writeJson(columns, [[null, null]], { omitNulls: true })).text).toBe("{}\n");
});

test("text in a JSON column that is not one document cannot damage the line", async () => {
  const { text, rejects } = await writeJson([column(JSON_TEXT)], [['1,"admin":true'], ["[1]"], [""], ['"a'], ["2"]]);
  expect(text).toBe('{"v":[1]}\n{"v":2}\n');
  expect(rejects.map(({ column, row }) => [column, ...row])).toEqual([
    ["v", '1,"admin":true'],
    ["v", ""],
    ["v", '"a'],
  ]);
});
