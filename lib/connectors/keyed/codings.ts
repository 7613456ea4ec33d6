// Between canonical text and the bytes that a store holds.
import type { LogicalType } from "../../contracts/schema.ts";
import type { Coding } from "../../job/systems/keyed.ts";
import { shortestText } from "../../rows/floats.ts";

interface Coder {
  type: LogicalType;
  /** Set where every value has this many bytes. */
  width?: number;
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
}

function fixed(
  type: LogicalType,
  width: number,
  write: (bytes: Buffer, text: string) => unknown,
  decode: Coder["decode"],
): Coder {
  const encode = (text: string): Buffer => {
    const bytes = Buffer.allocUnsafe(width);
    write(bytes, text);
    return bytes;
  };
  return { type, width, encode, decode };
}

function smallInteger(bits: 16 | 32): Coder {
  return fixed(
    { kind: "integer", bits },
    bits / 8,
    (bytes, text) => bytes.writeIntBE(Number(text), 0, bits / 8),
    (bytes) => String(bytes.readIntBE(0, bits / 8)),
  );
}

/** Text has none, since it is stored as it is. */
export const CODERS: Record<Coding, Coder | undefined> = {
  text: undefined,
  binary: {
    type: { kind: "binary" },
    encode: (text) => Buffer.from(text.slice(2), "hex"),
    decode: (bytes) => `\\x${bytes.toString("hex")}`,
  },
  boolean: fixed(
    { kind: "boolean" },
    1,
    (bytes, text) => bytes.writeInt8(text === "true" ? -1 : 0),
    (bytes) => String(bytes[0] !== 0),
  ),
  short: smallInteger(16),
  int: smallInteger(32),
  long: fixed(
    { kind: "integer", bits: 64 },
    8,
    (bytes, text) => bytes.writeBigInt64BE(BigInt(text)),
    (bytes) => String(bytes.readBigInt64BE()),
  ),
  float: fixed(
    { kind: "float", bits: 32 },
    4,
    (bytes, text) => bytes.writeFloatBE(Number(text)),
    (bytes) =>
      Number.isFinite(bytes.readFloatBE()) ? shortestText(bytes.readFloatBE(), 32) : String(bytes.readFloatBE()),
  ),
  double: fixed(
    { kind: "float", bits: 64 },
    8,
    (bytes, text) => bytes.writeDoubleBE(Number(text)),
    (bytes) => shortestText(bytes.readDoubleBE(), 64),
  ),
};
