import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Target } from "../../lib/contracts/destination.ts";
import type { Column, Table } from "../../lib/contracts/schema.ts";
import type { Notation } from "../../lib/contracts/untyped.ts";
import { inferTypes } from "../../lib/inference/infer.ts";
import { isWithin, profileOf } from "../../lib/inference/profile.ts";
import { planColumns, spellingStage } from "../../lib/inference/stage.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { rowsOf } from "../files/harness.ts";

const batch = (values: string[]) =>
  batchOf(
    values.map((value) => [value]),
    1,
  );

function columnOf(values: string[], notation: Partial<Notation> = {}, whole = true): Column {
  const untyped = {
    profile: profileOf(batch(values), 0),
    whole,
    notation: { comma: "unlikely" as const, ...notation },
  };
  return { name: "c", type: { kind: "text" }, nullable: true, untyped };
}

function newTarget(column: Column, keepsScale = false) {
  const { table, inferred, notes } = inferTypes({ name: "t", columns: [column] } as Table, { keepsScale });
  return { columns: table.columns, inferred, notes } as unknown as Target;
}

/** Each value as it is loaded, or the reason why its row is dirty. */
async function loaded(column: Column, target: Target, values: string[]) {
  const { stage } = await spellingStage([column], target);
  return values.map((value) => {
    const result = stage.apply(batch([value]));
    return result.rejects[0]?.reason ?? rowsOf(result.batch)[0]![0];
  });
}

const nameOf = ({ type }: Column) =>
  type.kind === "decimal" && type.precision ? `decimal(${type.precision},${type.scale})` : type.kind;

describe("a new table's type", () => {
  test.each<[string, string, string?]>([
    ["1|-2|0|9223372036854775807", "integer"],
    ["1|9223372036854775808", "decimal(38,0)", "decimal"],
    [`1|${"9".repeat(39)}`, "text", "decimal"],
    ["1.50|22.00", "decimal(18,2)", "decimal"],
    ["1.5|2.125|3", "decimal(18,3)", "decimal"],
    ["2.0|1.25", "decimal(18,2)", "decimal"],
    ["2.0|2", "text", "decimal"],
    ["1.1|1.10", "text", "decimal"],
    ["1.234|5.678", "decimal(18,3)", "decimal"],
    ["1,234.50|7.25", "decimal(18,2)", "decimal"],
    ["0.12345678901234566|9.3e-05", "decimal(38,30)", "decimal"],
    ["1.5|1e-300", "text", "decimal"],
    ["true|FALSE", "boolean"],
    ["2024-02-29|0001-01-01", "date"],
    ["2024-02-29 23:59:59.123456|2024-01-01T00:00:00", "timestamp"],
    ["2024-02-29T23:59:59Z|2024-01-01 00:00:00+00:00", "instant"],
    ["31/01/2024|01/02/2024", "date"],
    ["29 Feb 2024|March 1, 2024|2024年3月2日", "date"],
    ...[
      ..."00420 +1 1e3 1e-3 -0 -0.00 .5 5. 0x10 NaN 1_000 t 1,5 1,234 192.168.100.200 ٣".split(" "),
      ...[" 1", "1 ", "", "1 234 567"],
    ].map((odd): [string, string] => [`1|${odd}`, "text"]),
    ...["2023-02-29", "2024-01-01 10:00:00", "01/02/2024", "31/01/24", "20240101"].map((odd): [string, string] => [
      `2024-01-01|${odd}`,
      "text",
    ]),
    ["31/01/2024|01/31/2024", "text"],
    ["2024-01-01T10:00:00+02:00", "text"],
    ["2024-01-01 10:00:00.1234567", "text"],
    ["2024-01-01 24:00:00", "text"],
  ])("for %j is %s", (values, fixedScale, ownScale = fixedScale) => {
    const column = columnOf(values.split("|"));
    expect([false, true].map((keepsScale) => nameOf(newTarget(column, keepsScale).columns[0]!))).toEqual([
      fixedScale,
      ownScale,
    ]);
  });

  test("names the option that would settle a column", () => {
    expect(newTarget(columnOf(["01/02/2024"])).notes).toEqual([expect.stringContaining("csv.dateOrder")]);
    expect(newTarget(columnOf(["1.234"], { comma: "likely" })).notes).toEqual([expect.stringContaining("csv.decimal")]);
  });

  test("is text when the job says so", () => {
    expect(newTarget(columnOf(["1"], { keepText: true })).columns[0]!.type.kind).toBe("text");
  });

  test("holds for the strings of a format that has numbers too", () => {
    const column = columnOf([]);
    column.untyped!.profile = profileOf(batch(["12"]), 0, "text");
    expect(newTarget(column).columns[0]!.type.kind).toBe("text");
  });
});

describe("values in an existing table", () => {
  const [ambiguous, unlike] = [
    expect.stringMatching(/could .* do not settle/),
    expect.stringMatching(/is not a.*the job/),
  ];
  test.each<[string, Partial<Notation>, string, unknown[]]>([
    ["decimal", {}, "1.234|2", ["1.234", "2"]],
    ["decimal", {}, "1,234|7.25|1,234,567", ["1234", "7.25", "1234567"]],
    ["decimal", {}, "1,234|7", [ambiguous, "7"]],
    ["decimal", {}, "1.234|7,25", [ambiguous, "7.25"]],
    ["decimal", { comma: "likely" }, "1.234|7", [ambiguous, "7"]],
    ["decimal", { comma: "likely" }, "1.234|0.500", ["1.234", "0.500"]],
    [
      "decimal",
      { comma: "likely" },
      "1.234|1,234|−7,5|1\u00a0234,5|+1.234",
      ["1234", "1.234", "-7.5", "1234.5", "+1234"],
    ],
    ["decimal", { comma: "likely" }, "1.234|1,5|2.5", [ambiguous, "1.5", "2.5"]],
    ["decimal", { decimal: "," }, "1.234|1.5|1.5e3", ["1234", unlike, unlike]],
    ["date", {}, "01/02/2024|13/02/2024", ["2024-02-01", "2024-02-13"]],
    ["date", {}, "1/2/2024|2/13/2024", ["2024-01-02", "2024-02-13"]],
    ["date", {}, "01.02.2024|03.03.2024", [ambiguous, "2024-03-03"]],
    ["date", {}, "01/02/2024|13/02/2024|02/13/2024", [ambiguous, "2024-02-13", "2024-02-13"]],
    ["date", { dateOrder: "month-first" }, "01/02/2024|13/02/2024", ["2024-01-02", unlike]],
    ["timestamp", {}, "1/13/2024 12:05 AM|5-Jan-2024 1:02:03 pm", ["2024-01-13 00:05:00", "2024-01-05 13:02:03"]],
    ["date", { datePattern: "ddMMyyyy" }, "01022024|2024-02-01", ["2024-02-01", expect.stringContaining("ddMMyyyy")]],
    ["instant", { datePattern: "dd/MMM/yyyy:HH:mm:ss Z" }, "08/Jan/2018:20:59:07 -0330", ["2018-01-08 20:59:07-0330"]],
    ["integer", { emptyIsNull: true }, "1|", ["1", null]],
    ["text", { decimal: ",", emptyIsNull: true }, "1,5|31/01/2024|", ["1,5", "31/01/2024", ""]],
  ])("%s, %j: %s", async (kind, notation, text, expected) => {
    const values = text.split("|");
    const target = { columns: [{ name: "c", type: { kind }, nullable: true }] } as Target;
    expect(await loaded(columnOf(values, notation), target, values)).toEqual(expected);
  });
});

test("rows within the bounds of a sample load just as they would after a look at all rows", async () => {
  const pools = [
    "1|20|-3|1.5|1.50|2.0|1.234|1.230|1,234|1,5|1,234.5|1.234,5|1 234|0.500|007|x|1.5e-07|0.123456789012|99999999999999999999".split(
      "|",
    ),
    "2024-01-02|01/02/2024|13/02/2024|02/13/2024|03/03/2024|2 Jan 2024|2024-01-02T10:00:00|2024-01-02 10:00:00|x".split(
      "|",
    ),
  ];
  const comma = fc.constantFrom<Notation["comma"]>("unlikely", "possible", "likely");
  let held = 0;
  for (const [index, pool] of pools.entries()) {
    const some = fc.array(fc.constantFrom(...pool), { minLength: 1, maxLength: 3 });
    const existing = { columns: [{ type: { kind: index === 0 ? "decimal" : "timestamp" } }] } as Target;
    const property = fc.asyncProperty(some, some, comma, fc.boolean(), async (first, later, comma, isNew) => {
      const values = [...first, ...later];
      const [sampled, whole] = [columnOf(first, { comma }, false), columnOf(values, { comma })];
      const [guessed, known] = isNew ? [newTarget(sampled), newTarget(whole)] : [existing, existing];
      // What has been seen in full never asks for another look.
      const [final] = planColumns([whole], known);
      expect(!final?.bounds || isWithin(whole.untyped!.profile, final.bounds)).toBe(true);

      const bounds = planColumns([sampled], guessed)[0]?.bounds;
      if (!bounds || !isWithin(whole.untyped!.profile, bounds)) return;
      held++;
      expect(known.columns[0]!.type.kind).toBe(guessed.columns[0]!.type.kind);
      expect(await loaded(sampled, guessed, values)).toEqual(await loaded(whole, known, values));
    });
    await fc.assert(property, { seed: 7, numRuns: 4000 });
  }
  expect(held).toBeGreaterThan(500);
});
