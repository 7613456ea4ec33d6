import { brotliDecompressSync } from "node:zlib";
import { FerrylineError } from "../../contracts/errors.ts";
import { decoding, ensure, unsupported } from "../columnar/errors.ts";
import type { Group } from "../columnar/groups.ts";
import { SAVED_TYPES } from "../columnar/saved-types.ts";
import { Window } from "../columnar/windows.ts";
import { blockCodec } from "../compression/blocks.ts";
import type { InputFile } from "../format.ts";
import { readWhole } from "../read-whole.ts";
import { Input, type Unpack } from "./input.ts";
import { Message } from "../protobuf.ts";
import {
  CALENDAR,
  COMPRESSIONS,
  FOOTER,
  JAVA_WRITER,
  MAGIC,
  METADATA,
  POSTSCRIPT,
  SOFTWARE,
  STRIPE,
} from "./specification.ts";

/** Most tails fit, and then take one request. */
const GUESSED_TAIL_BYTES = 64 * 1024;
/** Some writers put a column's least and greatest value there, however long. */
const MOST_FOOTER_BYTES = 160 * 1024 * 1024;
/** A block's header has 23 bits for its length. */
const MOST_BLOCK_BYTES = 1 << 23;

export interface Stripe extends Group {
  number: number;
  /** Of the indexes, which the data and then the stripe's footer follow. */
  offset: number;
  footerAt: number;
}

/** What the end of a file says about the rest. */
export interface Tail {
  unpack: Unpack;
  types: Message[];
  stripes: Stripe[];
  isFromJava: boolean;
  /** Whether days before October 1582 are Julian. */
  isJulian: boolean;
  savedTypes?: string;
}

export async function readTail(file: InputFile): Promise<Tail> {
  const known = await readWhole(file, Math.max(file.size - GUESSED_TAIL_BYTES, 0), file.size);
  const footerEnd = known.length - 1 - (known.at(-1) ?? 0);
  if (known.toString("latin1", known.length - 1 - MAGIC.length, known.length - 1) !== MAGIC) await requireHeader(file);

  return decoding(file.place, "its footer, as when a file is cut short", async () => {
    ensure(footerEnd >= MAGIC.length, "there is none");
    const postscript = new Message(known.subarray(footerEnd, -1));
    if (postscript.numbers(POSTSCRIPT.version)[0]) {
      throw unsupported(file.place, "is in a later version of ORC", "Export it as version 0.12.");
    }
    const unpack = await unpackerFor(file, postscript);
    const length = postscript.number(POSTSCRIPT.footerLength);
    const end = file.size - known.length + footerEnd;
    ensure(length > 0 && length <= end, "it lies outside the file");
    const stored = length <= footerEnd ? known.subarray(footerEnd - length, footerEnd) : undefined;
    const footer = await readMessage(file, unpack, end - length, end, stored);
    if (footer.has(FOOTER.encryption))
      throw unsupported(file.place, "has encrypted columns", "Export it as a plain file.");

    const isFromJava = footer.number(FOOTER.writer) === JAVA_WRITER;
    const calendar = footer.number(FOOTER.calendar);
    // Other programs carry the entry over into files whose columns they have changed.
    const entries = footer.label(FOOTER.software)?.startsWith(SOFTWARE) ? footer.messages(FOOTER.metadata) : [];
    return {
      unpack,
      types: footer.messages(FOOTER.types),
      stripes: stripesOf(footer, end - length),
      isFromJava,
      isJulian: calendar === 0 ? isFromJava : calendar === CALENDAR.julianThenGregorian,
      savedTypes: entries.find((entry) => entry.label(METADATA.name) === SAVED_TYPES)?.label(METADATA.value),
    };
  });
}

/** The oldest files have the magic only at their start. */
async function requireHeader(file: InputFile): Promise<void> {
  if (String(await readWhole(file, 0, Math.min(MAGIC.length, file.size))) === MAGIC) return;
  throw new FerrylineError("data", `${file.place} is not an ORC file. Check the path, or set format.`);
}

export async function readMessage(
  file: InputFile,
  unpack: Unpack,
  start: number,
  end: number,
  known?: Buffer,
): Promise<Message> {
  ensure(end - start <= MOST_FOOTER_BYTES, "it is longer than 160 MB");
  const input = new Input(new Window(file, { start, end }, end - start, known), unpack);
  await input.fill(MOST_FOOTER_BYTES + 1);
  ensure(input.bytes.length <= MOST_FOOTER_BYTES, "it is longer than 160 MB");
  return new Message(input.bytes);
}

async function unpackerFor(file: InputFile, postscript: Message): Promise<Unpack> {
  const name = COMPRESSIONS[postscript.number(POSTSCRIPT.compression)];
  if (name === "none") return undefined;
  if (name === undefined || name === "lzo") {
    throw unsupported(
      file.place,
      `is compressed with ${name ?? "an unknown codec"}`,
      "Export it with zlib, snappy or zstd.",
    );
  }
  const blockBytes = postscript.number(POSTSCRIPT.blockSize) || 256 * 1024;
  ensure(blockBytes <= MOST_BLOCK_BYTES, "its blocks are too long");
  if (name === "brotli") return (block) => brotliDecompressSync(block, { maxOutputLength: blockBytes });
  const codec = await blockCodec(name);
  return (block) => codec.decompress(block, blockBytes);
}

function stripesOf(footer: Message, contentEnd: number): Stripe[] {
  let [rows, position] = [0, MAGIC.length];
  const stripes = footer.messages(FOOTER.stripes).map((stripe, index): Stripe => {
    const offset = stripe.number(STRIPE.offset);
    const footerAt = offset + stripe.number(STRIPE.indexLength) + stripe.number(STRIPE.dataLength);
    const bytes = footerAt + stripe.number(STRIPE.footerLength) - offset;
    ensure(offset >= position && offset + bytes <= contentEnd, "a stripe lies outside the file, or over another");
    position = offset + bytes;
    return { number: index + 1, offset, footerAt, bytes, start: rows, end: (rows += stripe.number(STRIPE.rows)) };
  });
  ensure(rows === footer.number(FOOTER.rows), "its stripes have other rows than it says");
  return stripes.filter(({ start, end }) => start < end);
}
