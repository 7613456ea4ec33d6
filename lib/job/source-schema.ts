import { fileReadingOptions } from "./copy-schema.ts";
import { readingOptions } from "./format-schema.ts";
import { linkOption } from "./link-schema.ts";
import { choice, defaulted, optional, patterns, plainText, section, template } from "./options.ts";
import { selectionOptions } from "./selection-schema.ts";
import { stageSchema } from "./stage-schema.ts";
import { ownSections } from "./systems/systems.ts";
import { cursorSchema, shardsSchema } from "./tables-schema.ts";

export const sourceSchema = section({
  link: linkOption,
  table: optional(template, "One table, as `TABLE` or `SCHEMA.TABLE`.", "database"),
  tables: optional(
    patterns('["*", "!audit_*"]'),
    "Names, wildcards or `/regexes/`. `!` in front excludes.",
    "database",
  ),
  query: optional(template, "A `SELECT` whose result is moved.", "database"),
  where: optional(template, "A SQL condition that rows must meet.", "database"),
  splitBy: optional(plainText, "The column whose ranges are read in parallel.", "database"),
  cursor: optional(
    cursorSchema,
    "Reads only the rows in which this column has risen since the last success, and merges them. See [incremental loads](incremental.md).",
    "database",
  ),
  shards: optional(shardsSchema, "Merges many databases or tables. See [shards](shards.md).", "database"),
  consistency: defaulted(
    choice(["best", "required", "none"]),
    "best",
    "`best` reads one snapshot where the source offers it, `required` fails a run that cannot be consistent, and `none` holds no snapshot.",
    "database",
  ),
  ...selectionOptions,
  ...readingOptions,
  ...fileReadingOptions,
  stage: optional(
    stageSchema,
    "For DLI: a folder that it can write, through which the rows pass as files.",
    "database",
  ),
  ...ownSections("source"),
});
