import type * as z from "zod/mini";
import { COMPRESSIONS, ROW_FORMATS } from "./file-names.ts";
import { csvReading, csvWriting } from "./formats/csv.ts";
import { jsonReading, jsonWriting } from "./formats/json.ts";
import { orcReading, orcWriting } from "./formats/orc.ts";
import { parquetReading, parquetWriting } from "./formats/parquet.ts";
import { choice, optional } from "./options.ts";

const format = optional(
  choice(["binary", ...ROW_FORMATS, "hudi"]),
  "The default is `binary` between two file stores, unless their names say two formats. Otherwise it follows the file's extension, or is `csv`. A [`hudi`](connectors/hudi.md) table can only be read.",
  "files",
);

const compression = optional(choice(COMPRESSIONS), "The default follows the file's name, such as `a.csv.gz`.", "files");

/** How the files of a source or a look-up are read. */
export const readingOptions = {
  format,
  compression,
  csv: optional(csvReading, "How CSV is read.", "files"),
  json: optional(jsonReading, "How JSON is read.", "files"),
  parquet: optional(parquetReading, "How Parquet is read.", "files"),
  orc: optional(orcReading, "How ORC is read.", "files"),
};

export const writingOptions = {
  format,
  compression,
  csv: optional(csvWriting, "How CSV is written.", "files"),
  json: optional(jsonWriting, "How JSON is written.", "files"),
  parquet: optional(parquetWriting, "How Parquet is written.", "files"),
  orc: optional(orcWriting, "How ORC is written.", "files"),
};

/** A format's options are stored as they were parsed. Without `format` or `compression`, each file's name decides. */
export type Reading = z.output<z.ZodMiniObject<typeof readingOptions>>;
export type Writing = z.output<z.ZodMiniObject<typeof writingOptions>>;
