import { Connection } from "../../lib/connectors/redis/connection.ts";
import { wrap } from "../engine/intercept.ts";
import { describeContracts } from "../keyed/suites.ts";
import { redisPlace } from "./place.ts";

wrap(Connection.prototype, "database", ["send"]);

describeContracts("Redis", redisPlace, { schedules: 6, claims: true });
