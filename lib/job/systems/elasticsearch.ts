import * as z from "zod/mini";
import type { Expander } from "../expander.ts";
import {
  anyText,
  choice,
  defaulted,
  described,
  flag,
  mustBe,
  optional,
  plainText,
  section,
  template,
} from "../options.ts";
import { expandQuery, expandText, jsonObject, LOAD_OPTIONS, READ_OPTIONS, type JsonObject } from "./documents.ts";
import { ownOptions, type System } from "./system.ts";

/** The syntax has no escape for `<` and `>`, so they are safe only in quotes. */
function asTerm(value: string): string {
  return value.replace(/[^\p{L}\p{N}]|^(?=(AND|OR|NOT|TO)$)/gu, "\\$&");
}

async function resolveQuery(key: string, query: string | JsonObject, expand: Expander): Promise<JsonObject> {
  return expandQuery(key, typeof query === "string" ? { query_string: { query } } : query, expand, (path, text) => {
    const isSyntax = path.some((name) => ["query_string", "simple_query_string", "wildcard", "regexp"].includes(name));
    return isSyntax ? expandText(key, text, expand, asTerm) : undefined;
  });
}

export const searchReading = ownOptions(
  () =>
    section({
      query: optional(
        z.union(
          [template, jsonObject("{ term: { status: paid } }")],
          mustBe("a query string, or an object of the query DSL"),
        ),
        "A query string such as `status:paid AND total:>=10`, or an object of the query DSL.",
      ),
      fields: optional(
        z.array(plainText, mustBe("a list of fields")).check(z.minLength(1)),
        "Reads only these fields of `_source`. Wildcards work.",
      ),
      flatten: defaulted(
        z.union([flag, z.array(anyText)], mustBe("true, false, or a list of paths such as [address, user.name]")),
        false,
        "Makes columns such as `address.city` of all nested objects, or of those listed. By default each is one JSON column.",
      ),
      meta: defaulted(
        z.array(choice(["_id", "_routing", "_index"]), mustBe("a list of any of _id, _routing and _index")),
        ["_id", "_routing"],
        "The metadata that becomes columns. `_routing` does so only where documents have one.",
      ),
    }),
  async ({ query, ...options }, key, expand) => ({
    ...options,
    query: query === undefined ? undefined : await resolveQuery(`${key}.query`, query, expand),
  }),
);

export const searchWriting = ownOptions(
  () =>
    section({
      routing: optional(plainText, "The column whose value chooses each document's shard."),
      pipeline: optional(plainText, "An ingest pipeline that every document goes through."),
      dated: optional(
        section({
          every: described(choice(["hour", "day", "week", "month"]), "How much time one index covers."),
          by: optional(plainText, "A column of dates or times. The default is the run's time."),
        }),
        "Writes to indexes whose names end in a date, such as `orders20240229`.",
      ),
    }),
  async ({ dated, ...options }, key, expand) => ({
    ...options,
    dated: dated && { ...dated, runTime: Number(await expand.name(key, "${timestamp()}")) },
  }),
);

export const elasticsearch: System = {
  title: "Elasticsearch",
  schemes: ["elasticsearch", "opensearch"],
  database: "none",
  source: { takes: READ_OPTIONS, own: searchReading },
  destination: { takes: LOAD_OPTIONS, own: searchWriting, unstaged: true },
};
