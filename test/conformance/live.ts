import { describe } from "vitest";
import type { Place } from "../support/places.ts";
import { describeDestination } from "./destination-suite.ts";
import { describeSource } from "./source-suite.ts";

/** The link to a scratch database of a system that the test bed cannot start, such as `SQLSERVER`. */
export function liveUrl(system: string): string | undefined {
  return process.env[`FERRYLINE_TEST_${system}_URL`] || undefined;
}

/** Runs the conformance suite when `FERRYLINE_TEST_<SYSTEM>_URL` is set. Otherwise each test is reported as skipped. */
export function describeLive(
  system: string,
  roles: ("source" | "destination")[],
  createPlace: (url: string) => Promise<Place>,
): void {
  const url = liveUrl(system);
  if (!url) console.warn(`FERRYLINE_TEST_${system}_URL is not set, so that system's conformance tests are skipped.`);
  describe.skipIf(!url)(`with FERRYLINE_TEST_${system}_URL`, () => {
    const places: [string, () => Promise<Place>][] = [[system, () => createPlace(url!)]];
    if (roles.includes("source")) describeSource(places);
    if (roles.includes("destination")) describeDestination(places);
  });
}
