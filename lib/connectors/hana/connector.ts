import type { Connector } from "../../contracts/connector.ts";
import { readingConnector } from "../sql/connector.ts";
import type { ReadingDialect } from "../sql/dialect.ts";
import { HanaReader } from "./reader.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";
import { connect } from "./wire.ts";

export const dialect: ReadingDialect = {
  family: FAMILY,
  syntax,
  openReader: async (link, timeZone) => new HanaReader(await connect(link), timeZone),
};

export const connector: Connector = readingConnector(dialect);
