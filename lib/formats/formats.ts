import { FerrylineError } from "../contracts/errors.ts";
import { partsOfName, type Compression } from "../job/file-names.ts";
import type { Reading, Writing } from "../job/format-schema.ts";
import { NOT_AVAILABLE } from "../job/mistakes.ts";
import { csvFormat } from "./csv/format.ts";
import type { FileReader, Format, InputFile } from "./format.ts";
import { orcFormat } from "./orc/format.ts";
import { parquetFormat } from "./parquet/format.ts";

/** What a job says about the files of one side. A format reads with the one, or writes with the other. */
export interface FormatOptions {
  reading?: Reading;
  writing?: Writing & { path?: string };
}

const FORMATS: Partial<Record<NonNullable<Reading["format"]>, (options: FormatOptions) => Format>> = {
  csv: csvFormat,
  parquet: parquetFormat,
  orc: orcFormat,
};

export function formatToWrite(writing: Writing & { path?: string }): Format {
  const named = partsOfName(writing.path ?? "").compression;
  // Left unset, a format that compresses has a default of its own.
  const compression = writing.compression ?? (named === "none" ? undefined : named);
  const format = formatNamed(writing.format ?? "csv", { writing: { ...writing, compression } });
  if (!format.compresses) requirePlain(compression ?? "none");
  return format;
}

/** Where the job does not say, the file's name gives its format and compression. */
export function openFile(file: InputFile, reading: Reading): Promise<FileReader> {
  const named = partsOfName(file.place);
  const format = formatNamed(reading.format ?? named.format ?? "csv", { reading });
  if (!format.compresses) requirePlain(reading.compression ?? named.compression);
  return format.open(file);
}

function formatNamed(name: keyof typeof FORMATS, options: FormatOptions): Format {
  const make = FORMATS[name];
  if (make) return make(options);
  throw new FerrylineError("invalid", `The format ${name} ${NOT_AVAILABLE}. Set format: csv to move rows as CSV.`);
}

function requirePlain(compression: Compression): void {
  if (compression !== "none") throw new FerrylineError("invalid", `Compression with ${compression} ${NOT_AVAILABLE}.`);
}
