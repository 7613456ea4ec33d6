import type { Connector } from "../../contracts/connector.ts";
import { SqlDestination } from "./destination.ts";
import type { Dialect, ReadingDialect } from "./dialect.ts";
import { SqlSource } from "./source.ts";

export function sqlConnector(dialect: Dialect): Connector {
  return {
    source: (link, job, memory) => new SqlSource(dialect, link, job, memory),
    destination: (link, job) => new SqlDestination(dialect, link, job),
    readBack: async (link, job) => new (await import("./read-back.ts")).SqlReadBack(dialect, link, job),
  };
}

/** For a system that no job may have as its destination. */
export function readingConnector(dialect: ReadingDialect): Connector {
  const refuse = (): never => {
    throw new Error(`${dialect.family} is only read.`);
  };
  return {
    source: (link, job, memory) => new SqlSource(dialect, link, job, memory),
    destination: refuse,
    readBack: refuse,
  };
}
