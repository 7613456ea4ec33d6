import fc from "fast-check";
import { expect, test } from "vitest";
import { addValue } from "../../lib/inference/classify.ts";
import { emptyProfile, profileOf } from "../../lib/inference/profile.ts";
import { batchOf } from "../../lib/rows/batch.ts";

test("integers that are checked a word at a time get the profile that each value gives alone", () => {
  const odd = fc.string({ unit: fc.constantFrom(..."0123456789-./:+ é"), maxLength: 21 });
  const integer = fc
    .bigInt(-(10n ** 20n), 10n ** 20n)
    .chain((big) => fc.nat(21).map((digits) => String(big).slice(0, digits)));
  const values = fc.array(fc.option(fc.oneof({ weight: 5, arbitrary: integer }, odd)), { maxLength: 4 });
  const property = fc.property(values, (cells) => {
    const wanted = emptyProfile();
    for (const cell of cells) if (cell !== null) addValue(wanted, Buffer.from(cell), 0, Buffer.byteLength(cell));
    expect(
      profileOf(
        batchOf(
          cells.map((cell) => [cell, "é9.x"]),
          2,
        ),
        0,
      ),
    ).toEqual(wanted);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
