import type { Connector } from "../../contracts/connector.ts";
import { SqlDestination } from "./destination.ts";
import type { Dialect } from "./dialect.ts";
import { SqlSource } from "./source.ts";

export function sqlConnector(dialect: Dialect): Connector {
  return {
    source: (link, job, memory) => new SqlSource(dialect, link, job, memory),
    destination: (link, job) => new SqlDestination(dialect, link, job),
    readBack: async (link, job) => new (await import("./read-back.ts")).SqlReadBack(dialect, link, job),
  };
}
