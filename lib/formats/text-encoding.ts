import type { InputFile } from "./format.ts";
import { readWhole } from "./read-whole.ts";
import { streamFile } from "./stream-file.ts";

/** In Latin-1. That of UTF-32LE begins as that of UTF-16LE does. */
const BYTE_ORDER_MARKS = Object.entries({
  "utf-8": "\xef\xbb\xbf",
  "utf-32le": "\xff\xfe\0\0",
  "utf-32be": "\0\0\xfe\xff",
  "utf-16le": "\xff\xfe",
  "utf-16be": "\xfe\xff",
});

export function isUtf8Name(encoding: string): boolean {
  return /^utf-?8$/i.test(encoding);
}

export interface Utf8Text {
  /** Bytes that the encoding does not allow come out as invalid UTF-8, so that only their record is rejected. */
  file: InputFile;
  encoding: string;
  /** The file's first bytes, as many as were asked for. */
  head: Buffer;
}

/** A file as UTF-8. A byte order mark outranks `stated`, and may still be there. */
export async function asUtf8(file: InputFile, stated: string | undefined, headBytes: number): Promise<Utf8Text> {
  const head = await readWhole(file, 0, Math.min(headBytes, file.size));
  const start = head.toString("latin1", 0, 4);
  const encoding = BYTE_ORDER_MARKS.find(([, mark]) => start.startsWith(mark))?.[0] ?? stated ?? "UTF-8";
  if (isUtf8Name(encoding)) return { file, encoding: "UTF-8", head };
  const { decodeText } = await import("./recode.ts");
  const recoded = streamFile(file, (chunks) => decodeText(chunks, encoding));
  return { file: recoded, encoding, head: await readWhole(recoded, 0, headBytes) };
}
