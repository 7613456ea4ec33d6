import fc from "fast-check";
import { expect, it } from "vitest";
import { readDate } from "../../lib/inference/date-spellings.ts";
import { isoMomentText } from "../../lib/inference/iso-moments.ts";

it("spells an ISO time as the full reader does, or leaves it to that", () => {
  const parts = fc.tuple(
    fc.constantFrom("2024-02-29", "2023-02-29", "0001-01-10", "0000-01-01"),
    fc.constantFrom("T", " ", "t"),
    fc.constantFrom("00:00:00", "23:59:50", "24:00:00", "10:20"),
    fc.constantFrom("", ".", ".0", ".000", ".050", ".123456", ".123456000", ".1234567"),
    fc.constantFrom("", "Z", "+00", "+00:00", "+01:00", "-00"),
  );
  let spelt = 0;
  const agrees = (text: string): void => {
    const fast = isoMomentText(Buffer.from(`x${text}0`), 1, text.length + 1);
    if (fast === undefined) return;
    spelt++;
    expect(fast).toBe(readDate(text)?.dayFirst);
  };
  fc.assert(
    fc.property(parts, (each) => agrees(each.join(""))),
    { seed: 1, numRuns: 3000 },
  );
  expect(spelt).toBeGreaterThan(100);
});
