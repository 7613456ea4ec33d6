// The numbers that version 1 of the ORC specification gives to things.

export const MAGIC = "ORC";
/** Begins the `softwareVersion` of our files. */
export const SOFTWARE = "ferryline ";
/** Timestamps count from the start of 2015. */
export const EPOCH_SECONDS = 1_420_070_400;

export const COMPRESSIONS = ["none", "deflate", "snappy", "lzo", "lz4", "zstd", "brotli"] as const;

export const KINDS = [
  ...["boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "timestamp"],
  ...["array", "map", "struct", "union", "decimal", "date", "varchar", "char", "instant"],
] as const;
export type Kind = (typeof KINDS)[number];

export const STREAM = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 };
export const ENCODING = { direct: 0, dictionary: 1, directV2: 2, dictionaryV2: 3 };
export const CALENDAR = { julianThenGregorian: 1, gregorian: 2 };
export const JAVA_WRITER = 0;

export const POSTSCRIPT = { footerLength: 1, compression: 2, blockSize: 3, version: 4, writerVersion: 6, magic: 8000 };
export const FOOTER = {
  headerLength: 1,
  contentLength: 2,
  stripes: 3,
  types: 4,
  metadata: 5,
  rows: 6,
  statistics: 7,
  rowIndexStride: 8,
  writer: 9,
  encryption: 10,
  calendar: 11,
  software: 12,
};
export const STRIPE = { offset: 1, indexLength: 2, dataLength: 3, footerLength: 4, rows: 5 };
export const TYPE = { kind: 1, subtypes: 2, names: 3, maxLength: 4, precision: 5, scale: 6 };
export const METADATA = { name: 1, value: 2 };
export const STATISTICS = { values: 1, hasNull: 10 };
export const STRIPE_FOOTER = { streams: 1, encodings: 2, timeZone: 3 };
export const STREAM_ENTRY = { kind: 1, column: 2, length: 3 };
export const ENCODING_ENTRY = { kind: 1, dictionarySize: 2 };

/** The bits of each integer in a run, by their code. */
export const WIDTHS = [...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64];
export const LONGEST_RUN = 512;
