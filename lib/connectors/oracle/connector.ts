import type { Connector } from "../../contracts/connector.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import { sqlConnector } from "../sql/connector.ts";
import type { Dialect } from "../sql/dialect.ts";
import { connect } from "./connect.ts";
import { explainer } from "./explainer.ts";
import { OracleReader } from "./reader.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";
import type { OracleWire } from "./wire.ts";
import { OracleWriter } from "./writer.ts";

const FIRST_WITH_LONG_NAMES = 1202000000;

export function whyUnwritable({
  version,
  characterSet,
}: Pick<OracleWire, "version" | "characterSet">): string | undefined {
  if (version < FIRST_WITH_LONG_NAMES)
    return "is older than Oracle 12.2, and its names are too short for a load's tables";
  if (characterSet === "AL32UTF8") return undefined;
  return `has the character set ${characterSet}, and would replace other characters without a word. A load needs AL32UTF8`;
}

export const dialect: Dialect = {
  family: FAMILY,
  keepsSchemas: false,
  syntax,
  explainer: () => Promise.resolve(explainer),
  openReader: async (link, timeZone) => new OracleReader(await connect(link, timeZone)),
  async openWriter(link) {
    const wire = await connect(link, "UTC");
    const problem = whyUnwritable(wire);
    if (!problem) return new OracleWriter(wire);
    wire.close();
    throw new FerrylineError("refused", `${link.url} ${problem}.`);
  },
};

export const connector: Connector = sqlConnector(dialect);
