import type { Connector } from "../../contracts/connector.ts";
import { sqlConnector } from "../sql/connector.ts";
import { PostgresReader } from "./reader.ts";
import { connect } from "./session.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";
import { PostgresWriter } from "./writer.ts";

export const connector: Connector = sqlConnector({
  family: FAMILY,
  keepsSchemas: true,
  keepsScale: true,
  syntax,
  explainer: async () => (await import("./explainer.ts")).explainer,
  // Row security would hide rows without a word; off makes that an error.
  openReader: async (link, timeZone) =>
    new PostgresReader(await connect(link, { TimeZone: timeZone, row_security: "off" }), timeZone).endWithClient(),
  // A short wait for locks keeps the application from queueing behind us.
  openWriter: async (link) => new PostgresWriter(await connect(link, { TimeZone: "UTC", lock_timeout: "2s" })),
});
