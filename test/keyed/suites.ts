import { AWKWARD } from "../conformance/awkward.ts";
import { describeDestination } from "../conformance/destination-suite.ts";
import { describeSource } from "../conformance/source-suite.ts";
import { describeFaults } from "../faults/place-suite.ts";
import type { Place } from "../support/places.ts";

/** Its rows come with no key of their own, so that each key must be claimed. */
function claiming(createPlace: () => Promise<Place>): () => Promise<Place> {
  return async () => {
    const place = await createPlace();
    const destination = (name: string) => ({
      ...place.destination(name),
      key: name === "t" ? "id" : AWKWARD.columns[0],
    });
    return { ...place, keyed: undefined, destination };
  };
}

export function describeContracts(
  name: string,
  createPlace: () => Promise<Place>,
  options: { schedules: number; claims: boolean },
) {
  describeSource([[name, createPlace]]);
  describeDestination([[name, createPlace]]);
  if (options.claims) describeDestination([[`${name}, with keys that may collide`, claiming(createPlace)]]);
  describeFaults(name, createPlace, { loads: [{}, { clear: "all" }, { onConflict: "update" }], ...options });
}
