import { MongoSession } from "../../lib/connectors/mongodb/session.ts";
import { describeDestination } from "../conformance/destination-suite.ts";
import { describeSource } from "../conformance/source-suite.ts";
import { wrap } from "../engine/intercept.ts";
import { describeFaults } from "../faults/place-suite.ts";
import { mongoPlace } from "./place.ts";

wrap(MongoSession.prototype, "database", ["command"]);

describeSource([["MongoDB", mongoPlace]]);
describeDestination([["MongoDB", mongoPlace]]);
describeFaults("MongoDB", mongoPlace, {
  schedules: 6,
  // The source's key, a key that nothing vouches for, and each way to publish.
  loads: [
    {},
    { clear: "all" },
    { key: "note" },
    { onConflict: "replace" },
    { onConflict: "update" },
    { create: "recreate" },
  ],
});
