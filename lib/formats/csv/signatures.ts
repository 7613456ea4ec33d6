/* eslint-disable no-control-regex -- These patterns describe binary files. */

const SAVE_AS_CSV = 'Save it as "CSV UTF-8"';

/** Tested in order on a file's first bytes, read as Latin-1. */
const SIGNATURES: [RegExp, string][] = [
  [/^\x1f\x8b/, "it is compressed with gzip. Set source.compression: gzip"],
  [/^\x28\xb5\x2f\xfd/, "it is compressed with zstd. Set source.compression: zstd"],
  [/^BZh\d1AY&SY/, "it is compressed with bzip2. Set source.compression: bzip2"],
  [/^PK\x03\x04/, "it is a zip archive or an Excel workbook. Unpack it, or save it as CSV"],
  [/^\xd0\xcf\x11\xe0/, `it is an Excel workbook. ${SAVE_AS_CSV}`],
  [/^PAR1\x15/, "it is a Parquet file. Set source.format: parquet"],
  [/^ORC[^]*[\0-\x08]/, "it is an ORC file. Set source.format: orc"],
  [/^([^\0]\0){2}/, "it seems to be UTF-16 with no byte order mark. Set csv.encoding: utf-16le"],
  [/^(\0[^\0]){2}/, "it seems to be UTF-16 with no byte order mark. Set csv.encoding: utf-16be"],
  [/^[^\r\n]*\0/, "it holds binary data, not text"],
];

const OTHER_TEXT: [RegExp, string][] = [
  [/^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:/, "it holds JSON. Set source.format: json"],
  [/^(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html)/i, "it holds XML or HTML. Convert it to CSV"],
];

/** The cause and the fix, when a file's first bytes show that it is not CSV at all. */
export function foreignContent(firstBytes: string, { mayBeAnyText }: { mayBeAnyText: boolean }): string | undefined {
  return [...SIGNATURES, ...(mayBeAnyText ? [] : OTHER_TEXT)].find(([signature]) => signature.test(firstBytes))?.[1];
}
