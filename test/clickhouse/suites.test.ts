import { Client } from "../../lib/connectors/clickhouse/client.ts";
import { describeDestination } from "../conformance/destination-suite.ts";
import { describeSource } from "../conformance/source-suite.ts";
import { wrap } from "../engine/intercept.ts";
import { describeFaults } from "../faults/place-suite.ts";
import type { Place } from "../support/places.ts";
import { placeIn, VERSIONS } from "./support.ts";

wrap(Client.prototype, "database", ["query", "execute", "insert"]);

const places = VERSIONS.map(([name, open]): [string, () => Promise<Place>] => [name, () => placeIn(open)]);

describeSource(places);
describeDestination(places);

const loads = [
  {},
  { clear: "all" },
  { create: "recreate" },
  { clear: { where: "id > 0" }, clickhouse: { onlyWriter: true } },
];
for (const [name, createPlace] of places) describeFaults(name, createPlace, { loads });
