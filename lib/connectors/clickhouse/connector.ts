import type { Connector } from "../../contracts/connector.ts";
import { Client } from "./client.ts";
import { ClickHouseDestination } from "./destination.ts";
import { ClickHouseReadBack } from "./read-back.ts";
import { ClickHouseSource } from "./source.ts";

export const connector: Connector = {
  source: (link, job) => new ClickHouseSource(new Client(link, job.timeZone), job),
  destination: (link, job, journal) => new ClickHouseDestination(new Client(link, job.timeZone), job, journal),
  readBack: (link, job) => Promise.resolve(new ClickHouseReadBack(new Client(link, job.timeZone), job)),
};
