import { FerrylineError } from "../contracts/errors.ts";
import type { Column } from "../contracts/schema.ts";
import { COMPRESSION_EXTENSIONS, partsOfName, WRITTEN_COMPRESSIONS } from "../job/file-names.ts";
import type { Reading, Writing } from "../job/format-schema.ts";
import { didYouMean, oneOf } from "../job/mistakes.ts";
import { csvFormat } from "./csv/format.ts";
import type { FileReader, Format, InputFile } from "./format.ts";
import { jsonFormat } from "./json/format.ts";
import { orcFormat } from "./orc/format.ts";
import { streamFile } from "./stream-file.ts";
import { parquetFormat } from "./parquet/format.ts";

/** What a job says about the files of one side. A format reads with the one, or writes with the other. */
export interface FormatOptions {
  reading?: Reading;
  writing?: Writing & { path?: string };
}

const USUAL_COMPRESSION_RATIO = 4;

const FORMATS: Partial<Record<NonNullable<Reading["format"]>, (options: FormatOptions) => Format>> = {
  csv: csvFormat,
  json: jsonFormat,
  parquet: parquetFormat,
  orc: orcFormat,
};

export function formatToWrite(writing: Writing & { path?: string }): Format {
  const named = partsOfName(writing.path ?? "").compression;
  // Left unset, a format that compresses has a default of its own.
  const compression = writing.compression ?? (named === "none" ? undefined : named);
  const format = formatNamed(writing.format ?? "csv", { writing: { ...writing, compression } });
  if (format.compresses || compression === undefined || compression === "none") return format;
  if (!WRITTEN_COMPRESSIONS.includes(compression)) {
    throw new FerrylineError(
      "invalid",
      `${compression} can be read, but not written. Use ${oneOf(WRITTEN_COMPRESSIONS)}.`,
    );
  }
  return {
    ...format,
    extension: format.extension + COMPRESSION_EXTENSIONS[compression][0]!,
    async *encode(...given) {
      yield* (await import("./compression/streams.ts")).pack(compression, format.encode(...given));
    },
  };
}

/** Where the job does not say, the file's name gives its format and compression. */
export async function openFile(file: InputFile, reading: Reading): Promise<FileReader> {
  const named = partsOfName(file.place);
  const format = formatNamed(reading.format ?? named.format ?? "csv", { reading });
  const compression = reading.compression ?? named.compression;
  if (format.compresses || compression === "none") return format.open(file);
  const { unpack } = await import("./compression/streams.ts");
  return format.open(streamFile(file, (chunks) => unpack(compression, chunks, file.place)));
}

/** About how many bytes a file has once it is unpacked. */
export function estimatedBytesOf({ path, size }: { path: string; size: number }, reading: Reading): number {
  const { format, compression } = partsOfName(path);
  const isPacked = (reading.compression ?? compression) !== "none";
  return isPacked && ["csv", "json"].includes(reading.format ?? format ?? "csv")
    ? USUAL_COMPRESSION_RATIO * size
    : size;
}

/** A pattern for a misspelt column would otherwise leave its dates to be guessed at. */
export async function requireDateFormats({ csv, json }: Reading, columns: Column[], place: string): Promise<void> {
  for (const [name, pattern] of Object.entries((csv ?? json)?.dateFormats ?? {})) {
    const key = `dateFormats.${name}`;
    if (!columns.some((column) => column.name === name)) {
      const names = columns.map((column) => column.name);
      throw new FerrylineError("refused", `${key} names no column of ${place}.${didYouMean(name, names)}`);
    }
    (await import("../inference/pattern-speller.ts")).requirePattern(key, pattern, (csv ?? json)!.firstYear);
  }
}

function formatNamed(name: keyof typeof FORMATS, options: FormatOptions): Format {
  const make = FORMATS[name];
  if (make) return make(options);
  throw new FerrylineError("invalid", `One file cannot have the format ${name}.`);
}
