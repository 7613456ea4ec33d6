import { Connection } from "../../lib/connectors/redis/connection.ts";
import { wrap } from "../engine/intercept.ts";
import { describeLoads } from "../keyed/loads.ts";
import { describeReads } from "../keyed/reads.ts";
import { redisPlace } from "./place.ts";

wrap(Connection.prototype, "database", ["send"]);

describeLoads("Redis", redisPlace, [1, 2, 3, 4]);
describeReads("Redis", redisPlace);
