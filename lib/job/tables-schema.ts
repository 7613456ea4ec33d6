// The options of jobs that take many tables, or only a table's new rows.
import * as z from "zod/mini";
import { link } from "./link-schema.ts";
import { mappingSchema } from "./mapping-schema.ts";
import {
  anyText,
  choice,
  defaulted,
  described,
  mustBe,
  optional,
  patterns,
  plainText,
  section,
  template,
} from "./options.ts";

export const LOOK_BACK = /^(\d{1,15}) ?(s|m|h|d)?$/;
const A_LOOK_BACK = mustBe("a time such as 30s, 15m, 2h or 1d, or a whole number for a column of numbers");

export const cursorSchema = z.union(
  [
    plainText,
    section({
      column: described(plainText, "A column of times or whole numbers that rises whenever a row is added or changed."),
      lookBack: optional(
        z.union([z.string(A_LOOK_BACK).check(z.regex(LOOK_BACK)), z.int(A_LOOK_BACK).check(z.gte(0))], A_LOOK_BACK),
        "How far below the watermark a run begins, such as `2h`, or `1000` for a column of numbers.",
      ),
    }),
  ],
  mustBe("a column's name, or { column, lookBack }"),
);

export const shardsSchema = section({
  links: optional(
    z.array(link, mustBe("a list of links")),
    "More hosts or databases, beside `link`. One with no password of its own logs in as `link` does.",
  ),
  databases: optional(
    patterns('["shop_*"]'),
    "The databases to read on each host, in place of the link's own: names, wildcards or `/regexes/`.",
  ),
  tables: optional(
    patterns('["/orders_\\\\d+/"]'),
    "Tables that all go into `destination.table`. In place of `table`, `tables` and `query`.",
  ),
});

const pairs = z.record(z.string(), template, mustBe("source names with their new names"));

export const renameSchema = section({
  schema: optional(
    z.union([template, pairs], mustBe("a schema's name, or source schemas with their new names")),
    "The schema for all tables, or a new name for each source schema.",
  ),
  prefix: defaulted(anyText, "", "Goes in front of each table's name."),
  suffix: defaulted(anyText, "", "Goes after each table's name."),
  case: defaulted(choice(["keep", "lower", "upper"]), "keep", "The letter case of the source's table names."),
  tables: defaulted(pairs, {}, "New names, as `TABLE` or `SCHEMA.TABLE`. No prefix, suffix or case applies to these."),
});

export const perTableSchema = section({
  where: optional(template, "A SQL condition that the table's rows must meet, as well as `source.where`."),
  splitBy: optional(plainText, "In place of `source.splitBy`."),
  cursor: optional(cursorSchema, "In place of `source.cursor`."),
  mapping: optional(mappingSchema, "Added to the job's `mapping`."),
});
