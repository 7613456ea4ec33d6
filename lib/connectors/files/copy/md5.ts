import { createHash } from "node:crypto";
import type { Digest } from "../../../contracts/copy.ts";

export interface Md5 {
  update(bytes: Buffer): void;
  digest(): string;
  save?(): string;
}

/** A hash that was left halfway. Plain JSON. */
export interface SavedHash {
  bytes: number;
  state: string;
}

/** An MD5 with a count of its bytes. */
export class Hasher {
  bytes: number;
  readonly #md5: Md5;

  private constructor(md5: Md5, bytes: number) {
    this.#md5 = md5;
    this.bytes = bytes;
  }

  /** Only one that `mayPause` can be saved. */
  static async open(mayPause: boolean, from?: SavedHash): Promise<Hasher> {
    if (mayPause || from) {
      return new Hasher(await (await import("./resumable-md5.ts")).resumableMd5(from?.state), from?.bytes ?? 0);
    }
    const hash = createHash("md5");
    return new Hasher({ update: (bytes) => void hash.update(bytes), digest: () => hash.digest("hex") }, 0);
  }

  update(bytes: Buffer): void {
    this.#md5.update(bytes);
    this.bytes += bytes.length;
  }

  save(): SavedHash {
    return { bytes: this.bytes, state: this.#md5.save!() };
  }

  digest(): Digest {
    return { bytes: this.bytes, md5: this.#md5.digest() };
  }
}

/** When work on one file may stop. */
export interface Pausing {
  everyBytes: number;
  isTimeToStop(): boolean;
}

/** The digest of a stream that can be opened anywhere, or how far it got. */
export async function digestOf(
  read: (start: number) => AsyncIterable<Buffer>,
  pausing: Pausing | undefined,
  from?: SavedHash,
): Promise<Digest | SavedHash> {
  const hasher = await Hasher.open(pausing !== undefined, from);
  let lastAsked = hasher.bytes;
  for await (const chunk of read(hasher.bytes)) {
    // Before a chunk and not after it, so that there is always something left to go on with.
    if (pausing && hasher.bytes - lastAsked >= pausing.everyBytes) {
      if (pausing.isTimeToStop()) return hasher.save();
      lastAsked = hasher.bytes;
    }
    hasher.update(chunk);
  }
  return hasher.digest();
}

export function isSame(a: Digest, b: Digest): boolean {
  return a.bytes === b.bytes && a.md5 === b.md5;
}
