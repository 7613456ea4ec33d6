import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { LogicalType } from "../../lib/contracts/schema.ts";
import { canonicalJson, isCanonicalPrint } from "../../lib/engine/verify/canonical-json.ts";
import { Matcher, noFindings } from "../../lib/engine/verify/matcher.ts";
import { printRows } from "../../lib/engine/verify/row-hash.ts";
import { spellingOf } from "../../lib/engine/verify/spellings.ts";
import { batchOf } from "../../lib/rows/batch.ts";

type Row = (string | null)[];
const seeded = { seed: 4, numRuns: 300 };

function printsOf(rows: Row[], keyLength = 0): Int32Array {
  const width = rows[0]?.length ?? 1;
  return printRows(
    batchOf(rows, width),
    Array.from({ length: width }, (_, place) => ({ place })),
    keyLength,
  );
}

describe("a row's hash", () => {
  const row = fc.array(fc.option(fc.string({ unit: fc.constantFrom("a", "\0", "é"), maxLength: 6 })), {
    minLength: 3,
    maxLength: 3,
  });

  it("depends on its cells, their borders and NULL, and not on where it lies", () => {
    fc.assert(
      fc.property(fc.array(row, { minLength: 1, maxLength: 30 }), (rows) => {
        const together = printsOf(rows);
        const hashes = rows.map((each) => printsOf([each]).join());
        expect(hashes.join()).toBe(together.join());
        expect(new Set(hashes).size).toBe(new Set(rows.map((each) => JSON.stringify(each))).size);
      }),
      seeded,
    );
  });

  it("differs for every change of one or two bits", () => {
    const flipped = (...bits: number[]) => {
      const batch = batchOf([["the quick brown fox jumps over it"]], 1);
      for (const bit of bits) batch.bytes[bit >> 3]! ^= 1 << (bit & 7);
      return printRows(batch, [{ place: 0 }], 0).join();
    };
    const hashes = [flipped()];
    for (let a = 0; a < 33 * 8; a++) {
      hashes.push(flipped(a));
      for (let b = 0; b < a; b++) hashes.push(flipped(a, b));
    }
    expect(new Set(hashes).size).toBe(hashes.length);
  });
});

const SPELLINGS: [LogicalType, string[][], LogicalType?][] = [
  [
    { kind: "decimal" },
    [
      ["1.50", "1.5"],
      ["100", "100.00"],
      ["1", "1.0"],
      ["10"],
      ["0", "-0", "0.00", "-0.0"],
      ["0.5"],
      ["-0.5", "-0.50"],
      ["NaN"],
    ],
  ],
  [
    { kind: "float", bits: 64 },
    [
      ["1e+100", "1e100"],
      ["1e-06", "0.000001"],
      ["1e23", "9.999999999999999e+22"],
      ["0.1"],
      ["0.10000000000000002"],
      ["NaN"],
      ["Infinity"],
      ["0", "-0"],
      [""],
      ["x"],
    ],
  ],
  [{ kind: "float", bits: 32 }, [["0.1", "0.100000001"], ["7.038531e-26", "7.038530691851209e-26"], ["7.0385313e-26"]]],
  [
    { kind: "timestamp", precision: 6 },
    [
      ["2024-02-29 23:59:50", "2024-02-29 23:59:50.000000"],
      ["2024-02-29 23:59:05"],
      ["2024-02-29 23:59:50.5", "2024-02-29 23:59:50.500"],
      ["2024-02-29 23:59:50.05"],
    ],
  ],
  [
    { kind: "instant", precision: 6 },
    [["2024-02-29 23:59:00+00", "2024-02-29 23:59:00.000+00"], ["2024-02-29 23:59:00.1+00"]],
  ],
  [{ kind: "text" }, [["a"], ["a "], ["A"], ["1.0"], ["1"], [""]]],
  [{ kind: "text", maxChars: 3, padded: true }, [["a", "a  "], [" a"]]],
  [{ kind: "text" }, [["é", "é  "], ["é "], ["é   "]], { kind: "text", maxChars: 3, padded: true }],
  [
    { kind: "json", storage: "tree" },
    [
      ['{"bb":1.0,"c":[1e2,"\\u00e9"]}', '{"c": [100, "é"], "bb": 1}'],
      ["12345678901234567890123"],
      ["12345678901234567890124"],
      ["[1,2]"],
      ["[2,1]"],
      ['"1"'],
      ["1"],
    ],
    { kind: "text" },
  ],
];

it.each(SPELLINGS)("hashes equal values of %j alike, and no others", (to, groups, from = to) => {
  const spelling = spellingOf({ name: "c", field: 0, from, to, hidden: false }, "source");
  const hashOf = (text: string | null) => printRows(batchOf([[text]], 1), [{ place: 0, ...spelling }], 0).join();
  for (const group of groups) expect(new Set(group.map(hashOf)).size, group.join()).toBe(1);
  expect(new Set([...groups.map(([text]) => hashOf(text!)), hashOf(null)]).size).toBe(groups.length + 1);
});

it("keeps a JSON value whole when it rewrites it, and skips only what it would not change", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const canonical = canonicalJson(JSON.stringify(value, null, 1), false);
      expect(JSON.parse(canonical)).toEqual(JSON.parse(JSON.stringify(value)));
      expect(canonicalJson(canonical, false)).toBe(canonical);
    }),
    seeded,
  );
  const isSkipped = (text: string) => isCanonicalPrint(Buffer.from(text), 0, Buffer.byteLength(text));
  expect(['{"1.0": [10, 0, -0.5, true]}', "[1.0]", "-0", "1e3", '"\\u0041"'].map(isSkipped)).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});

it("counts missing, extra and changed rows as a plain comparison does", () => {
  const rows = fc.array(fc.tuple(fc.nat(8).map(String), fc.nat(2).map(String)), { maxLength: 25 });
  fc.assert(
    fc.property(rows, rows, fc.integer({ min: 1, max: 3 }), (source, destination, shares) => {
      const extra = [...destination];
      const lacking = source.filter((row) => {
        const at = extra.findIndex((other) => other.join() === row.join());
        return at < 0 || !extra.splice(at, 1);
      });
      const changed = lacking.filter(([key]) => {
        const at = extra.findIndex(([other]) => other === key);
        return at >= 0 && extra.splice(at, 1);
      }).length;

      const findings = noFindings();
      for (let share = 0; share < shares; share++) {
        const matcher = new Matcher();
        matcher.add(printsOf(source, 1), "source", 0, share, shares);
        matcher.add(printsOf(destination, 1), "owned", 1, share, shares);
        matcher.report(findings, { merges: false, leadsOfAKind: 100 });
      }
      expect(findings).toMatchObject({ changed, missing: lacking.length - changed, extra: extra.length });
    }),
    seeded,
  );
});
