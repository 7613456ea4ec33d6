// SCAN walks a hash table in the order of its cursor's reversed bits. That order does not depend on the table's size,
// so the space of cursors can be cut into stripes, which workers scan at the same time, and between which they can stop.
import { FerrylineError } from "../../contracts/errors.ts";
import type { Connection } from "./connection.ts";
import type { Session } from "./session.ts";

const BITS = 64;
const END = 1n << BigInt(BITS);
/** With fewer keys for each stripe, the table may have fewer buckets than there are stripes. */
const FEWEST_KEYS_PER_STRIPE = 8;
/** This leaves room for three in four keys to go during a run. */
const PLANNED_KEYS_PER_STRIPE = 4 * FEWEST_KEYS_PER_STRIPE;
const PROBES = 8;

export const SCAN_COUNT = 2000;

export interface Stripe {
  index: number;
  /** There are two to the power of this many. */
  bits: number;
  /** How many keys one SCAN should look at. */
  count: number;
}

export const WHOLE: Stripe = { index: 0, bits: 0, count: SCAN_COUNT };

export function patternOf(prefix: string): string {
  return `${prefix.replace(/[*?[\]\\]/g, "\\$&")}*`;
}

function reversed(number: bigint): bigint {
  return BigInt(`0b${[...number.toString(2).padStart(BITS, "0")].reverse().join("")}`);
}

/** Of a cursor that SCAN has answered. */
function placeOf(cursor: string): bigint {
  return cursor === "0" ? END : reversed(BigInt(cursor));
}

/** The most bits that a stripe's index may have: none on a server whose cursors go another way. */
export async function mostBits(session: Session, keyCount: number): Promise<number> {
  const bits = Math.floor(Math.log2(keyCount / PLANNED_KEYS_PER_STRIPE));
  if (bits < 1) return 0;
  for (let [probe, cursor, place] = [0, "0", 0n]; probe < PROBES; probe++) {
    [cursor] = (await session.call("SCAN", cursor, "MATCH", "", "COUNT", 1)) as [string];
    if (!/^[1-9]\d{0,18}$/.test(cursor) || placeOf(cursor) <= place) return 0;
    place = placeOf(cursor);
  }
  return bits;
}

/** One connection's scans of the keys that have a prefix. Keys are in Latin-1. */
export class Scanner {
  readonly #session: Session;
  readonly #connection: Connection;
  readonly #pattern: string;

  constructor(session: Session, connection: Connection, prefix: string) {
    this.#session = session;
    this.#connection = connection;
    this.#pattern = patternOf(prefix);
  }

  /** All keys, of which some may come twice. */
  async *replies(): AsyncGenerator<string[]> {
    for (let cursor: string | undefined, keys; cursor !== "0"; yield keys)
      [cursor, keys] = await this.#scan(cursor ?? "0", WHOLE);
  }

  /** Each key of the stripe once, in as many lists as it takes. The last is marked. */
  async *stripe(stripe: Stripe): AsyncGenerator<{ keys: string[]; isLast: boolean }> {
    const width = END >> BigInt(stripe.bits);
    const end = BigInt(stripe.index + 1) * width;
    // SCAN repeats keys when the table shrinks between two calls.
    const seen = new Set<string>();
    for (let cursor = String(reversed(end - width)), isLast = false; !isLast;) {
      const [next, keys] = await this.#scan(cursor, stripe);
      cursor = next;
      isLast = cursor === "0" || (end < END && placeOf(cursor) >= end);
      if (isLast && end < END) await this.#addBeyond(end, placeOf(cursor), stripe, seen);
      yield { keys: keys.filter((key) => seen.size < seen.add(key).size), isLast };
    }
  }

  /** A SCAN cannot be told where to stop. What it gave from beyond a stripe's end is what a scan from there gives. */
  async #addBeyond(end: bigint, reached: bigint, stripe: Stripe, keys: Set<string>): Promise<void> {
    for (let place = end; place < reached;) {
      const [cursor, found] = await this.#scan(String(reversed(place)), stripe);
      for (const key of found) keys.add(key);
      place = placeOf(cursor);
    }
  }

  async #scan(cursor: string, { bits, count }: Stripe): Promise<[cursor: string, keys: string[]]> {
    const scan = ["SCAN", cursor, "MATCH", this.#pattern, "COUNT", count];
    const [reply, keyCount] = await this.#session.all(bits > 0 ? [scan, ["DBSIZE"]] : [scan], this.#connection);
    if ((keyCount as number) < FEWEST_KEYS_PER_STRIPE * 2 ** bits) {
      throw new FerrylineError("redo", `Most keys of ${this.#session.address} were removed while it was read.`);
    }
    return reply as [string, string[]];
  }
}
