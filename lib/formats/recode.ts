import iconv from "iconv-lite";
import { FerrylineError } from "../contracts/errors.ts";

/** No UTF-8 text has it. */
const INVALID = 0xff;

function requireKnown(encoding: string): void {
  // The library also takes these, which are no character sets.
  if (iconv.encodingExists(encoding) && !/^(hex|base64|binary)$/i.test(encoding)) return;
  throw new FerrylineError(
    "invalid",
    `The encoding ${encoding} is not known. Use a name such as utf-8, utf-16le, gbk or windows-1252.`,
  );
}

export function isWideUnicode(encoding: string): boolean {
  return /^(utf-?(16|32)|ucs-?[24])/i.test(encoding);
}

/** Into UTF-8, with an invalid byte for each U+FFFD, which is how the library marks what it cannot decode. */
export async function* decodeText(chunks: AsyncIterable<Buffer>, encoding: string): AsyncIterable<Buffer> {
  requireKnown(encoding);
  const decoder = iconv.getDecoder(encoding);
  for await (const chunk of chunks) yield toUtf8(decoder.write(chunk));
  yield toUtf8(decoder.end() ?? "");
}

function toUtf8(text: string): Buffer {
  if (!text.includes("\ufffd")) return Buffer.from(text);
  return Buffer.concat(
    text
      .split("\ufffd")
      .flatMap((part) => [Buffer.of(INVALID), Buffer.from(part)])
      .slice(1),
  );
}

export interface TextEncoder {
  /** Undefined where the encoding lacks a character, for which the library would write `?`. */
  encode(text: string): Buffer | undefined;
}

export function textEncoder(name: string): TextEncoder {
  requireKnown(name);
  // These two names make the library put a byte order mark before every piece.
  const encoding = name.replace(/^(utf-?(16|32))$/i, "$1le");
  return {
    encode(text) {
      const bytes = iconv.encode(text, encoding);
      const isExact = iconv.decode(bytes, encoding, { stripBOM: false }) === text;
      return isExact && (!text.includes("\ufffd") || /^(utf|ucs|gb18030)/i.test(encoding)) ? bytes : undefined;
    },
  };
}
