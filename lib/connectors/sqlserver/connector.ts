import type { Connector } from "../../contracts/connector.ts";
import { sqlConnector } from "../sql/connector.ts";
import type { Dialect } from "../sql/dialect.ts";
import { connect } from "./connect.ts";
import { explainer } from "./explainer.ts";
import { SqlServerReader } from "./reader.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";
import { SqlServerWriter } from "./writer.ts";

/** Short lock waits keep the application from queueing, and a deadlock is lost by the load. */
export const WRITER_SETTINGS = ["SET LOCK_TIMEOUT 5000", "SET DEADLOCK_PRIORITY LOW"];

export const dialect: Dialect = {
  family: FAMILY,
  keepsSchemas: true,
  syntax,
  explainer: () => Promise.resolve(explainer),
  openReader: async (link, timeZone) => new SqlServerReader(await connect(link), timeZone),
  openWriter: async (link) => new SqlServerWriter(await connect(link, WRITER_SETTINGS)),
};

export const connector: Connector = sqlConnector(dialect);
