import { BSON } from "mongodb";
import type { Sink } from "../../../formats/columnar/sink.ts";
import { endOfQuoted } from "../../../rows/array-text.ts";
import { parseNumber, sameMagnitude } from "../../../rows/exact-number.ts";
import { preview } from "../../../rows/rule.ts";
import { exactDecimal } from "./decimals.ts";
import { elementsOf, Type, valueBytes } from "./elements.ts";

/** The server's limit, less the levels round a staged value. */
const MOST_DEPTH = 98;
const TOKEN = /\s*([\w.+-]+|\S)/y;
const WRAPPER =
  /\s*"\$(oid|date|number(Int|Long|Double|Decimal)|binary|uuid|regularExpression|timestamp|m(in|ax)Key|code|symbol)"/y;
const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3}0*)?(Z|[+-]\d\d:?\d\d)$/;

/** A value that BSON cannot hold. The message continues a sentence after the value. */
export class Unfit extends Error {}

/** Writes valid JSON as BSON. `JSON.parse` would round numbers, and sort names that are digits. */
export class JsonWriter {
  readonly #sink: Sink;
  readonly #isExtended: boolean;
  #text = "";
  #at = 0;

  constructor(sink: Sink, isExtended: boolean) {
    this.#sink = sink;
    this.#isExtended = isExtended;
  }

  /** Adds the value's bytes to the sink, and answers its type. */
  write(text: string): number {
    this.#text = text;
    this.#at = 0;
    return this.#value(this.#token(), 0);
  }

  #token(): string {
    TOKEN.lastIndex = this.#at;
    const token = TOKEN.exec(this.#text)?.[1];
    if (token === undefined) throw new Unfit("is not valid JSON");
    this.#at = TOKEN.lastIndex;
    return token;
  }

  #value(token: string, depth: number): number {
    if (token === "{" || token === "[") return this.#container(token === "[", depth + 1);
    if (token === "null") return Type.null;
    if (token === "true" || token === "false") return this.#put(Type.boolean, Buffer.of(Number(token === "true")));
    if (token !== '"') return this.#number(token);
    const sink = this.#sink;
    const text = this.#string();
    sink.reserve(3 * text.length + 5);
    const length = sink.bytes.write(`${text}\0`, sink.length + 4);
    sink.view.setInt32(sink.length, length, true);
    sink.length += 4 + length;
    return Type.string;
  }

  /** After its opening quote. */
  #string(): string {
    const quoted = this.#text.slice(this.#at - 1, (this.#at = endOfQuoted(this.#text, this.#at - 1)));
    if (!quoted.includes("\\")) return quoted.slice(1, -1);
    const text = JSON.parse(quoted) as string;
    if (/\p{Surrogate}/u.test(text)) throw new Unfit("holds half of a surrogate pair, which UTF-8 cannot spell");
    return text;
  }

  #container(isArray: boolean, depth: number): number {
    if (depth > MOST_DEPTH) throw new Unfit(`nests more than ${MOST_DEPTH} levels deep`);
    WRAPPER.lastIndex = this.#at;
    if (this.#isExtended && !isArray && WRAPPER.test(this.#text)) return this.#wrapped();
    const sink = this.#sink;
    const start = sink.length;
    sink.reserve(4);
    sink.length += 4;
    for (let index = 0, token = this.#token(); token !== "}" && token !== "]"; index++, token = this.#token()) {
      if (token === ",") token = this.#token();
      const name = isArray ? String(index) : this.#string();
      if (name.includes("\0")) throw new Unfit("has a name with a NUL character, which BSON cannot hold");
      if (!isArray) token = this.#token() && this.#token();
      const head = sink.length;
      sink.reserve(3 * name.length + 2);
      sink.length += sink.bytes.write(`\0${name}\0`, head);
      const type = this.#value(token, depth);
      sink.bytes[head] = type;
    }
    this.#put(0, Buffer.of(0));
    sink.view.setInt32(start, sink.length - start, true);
    return isArray ? Type.array : Type.object;
  }

  /** The narrowest type that holds it exactly. A fraction is a double where that prints the same number. */
  #number(token: string): number {
    const sink = this.#sink;
    const [value, at] = [Number(token), sink.length];
    const isWhole = /^(0|-?[1-9]\d{0,18})$/.test(token);
    sink.reserve(8);
    if (isWhole && value === (value | 0)) {
      sink.length = sink.bytes.writeInt32LE(value, at);
      return Type.int32;
    }
    if (isWhole && BigInt.asIntN(64, BigInt(token)) === BigInt(token)) {
      sink.length = sink.bytes.writeBigInt64LE(BigInt(token), at);
      return Type.int64;
    }
    const [written, printed] = String(value) === token ? [] : [parseNumber(token), parseNumber(String(value))];
    if (Number.isFinite(value) && (!written || (printed && sameMagnitude(written, printed)))) {
      sink.length = sink.bytes.writeDoubleLE(value, at);
      return Type.double;
    }
    const decimal = exactDecimal(token);
    if (!decimal) throw new Unfit(`holds the number ${preview(token)}, which no BSON type holds exactly`);
    return this.#put(Type.decimal, decimal);
  }

  /** After the opening brace of an object such as `{"$oid": …}`. */
  #wrapped(): number {
    const start = this.#at - 1;
    for (let open = 1; open > 0;) {
      const token = this.#token();
      if (token === '"') this.#string();
      else open += Number(token === "{") - Number(token === "}");
    }
    const text = this.#text.slice(start, this.#at);
    try {
      const { $date, $numberInt, $numberDouble } = JSON.parse(text) as Record<string, unknown>;
      const isTime = typeof $date === "object" && $date !== null;
      // The driver would take each of these for some other value.
      const isSound =
        (typeof $date !== "string" || (ISO_TIME.test($date) && !Number.isNaN(Date.parse($date)))) &&
        ($numberInt === undefined || String(Number($numberInt) | 0) === $numberInt) &&
        ($numberDouble === undefined || $numberDouble === "NaN" || !Number.isNaN(Number($numberDouble)));
      // A Date does not reach as far as BSON's times do.
      const value: unknown = BSON.EJSON.parse(isTime ? JSON.stringify($date) : text, { relaxed: false });
      const element = elementsOf(Buffer.from(BSON.serialize({ value })))[0]!;
      if (isSound && (!isTime || element.type === Type.int64)) {
        return this.#put(isTime ? Type.date : element.type, valueBytes(element));
      }
    } catch {
      // Its message may quote any amount of the value.
    }
    throw new Unfit(`holds ${preview(text)}, which is not valid Extended JSON`);
  }

  #put(type: number, value: Uint8Array): number {
    this.#sink.add(value);
    return type;
  }
}
