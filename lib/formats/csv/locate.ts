import { FerrylineError } from "../../contracts/errors.ts";
import type { Lines } from "../format.ts";
import { LineCounter, MAX_SCAN_BYTES } from "../line-counter.ts";
import { decode, falseBoundary } from "./decode.ts";
import type { Layout } from "./layout.ts";

/** Finds the lines of a file's records. */
export class Locator extends LineCounter implements Lines {
  readonly #layout: Layout;
  /** A record is known to start here. */
  #proved: number;

  constructor(layout: Layout) {
    super(layout.file, layout.lineBreak);
    this.#layout = { ...layout, skippedBlanks: "none" };
    // A stream is never cut.
    this.#proved = layout.file.size === Infinity ? Infinity : layout.end;
  }

  /** Parses all that comes before a record: nothing less can prove that one starts there. */
  async prove(offset: number): Promise<number | undefined> {
    if (offset > MAX_SCAN_BYTES) return undefined;
    if (offset > this.#proved) await this.#readUpTo(offset);
    return (await this.at([offset]))[0];
  }

  async #readUpTo(offset: number): Promise<void> {
    const options = { stepBytes: Infinity, reject: () => Promise.resolve() };
    try {
      for await (const { end } of decode(this.#layout, { start: this.#proved, end: offset }, options)) {
        if (end === offset) break;
      }
    } catch (error) {
      // An earlier record has no end. Reading in sequence will report that one.
      throw error instanceof FerrylineError && error.kind === "data" ? falseBoundary(this.#layout.file, offset) : error;
    }
    this.#proved = offset;
  }
}
