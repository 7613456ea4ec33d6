// One file, so that the cluster starts once.
import { beforeAll, describe } from "vitest";
import { RpcConnection } from "../../lib/connectors/hbase/rpc.ts";
import { wrap } from "../engine/intercept.ts";
import { describeLoads } from "../keyed/loads.ts";
import { describeReads } from "../keyed/reads.ts";
import { describeContracts } from "../keyed/suites.ts";
import { runsAll } from "../testbed/environments.ts";
import { describeAccess } from "./access.ts";
import { hbaseNamespace, hbasePlace } from "./place.ts";
import { describeTables } from "./tables.ts";

wrap(RpcConnection.prototype, "database", ["call"]);

describe.runIf(runsAll)("HBase", () => {
  beforeAll(() => hbaseNamespace().then(() => undefined), 300_000);

  describeContracts("HBase", hbasePlace, { schedules: 3, claims: false });
  describeLoads("HBase", hbasePlace, [1]);
  describeReads("HBase", hbasePlace);
  describeTables();
  describeAccess();
});
