import { PassThrough } from "node:stream";
import type { Rows } from "../../../contracts/rows.ts";

/** Pushes rows to work that pulls them. */
export class Feed {
  readonly #stream = new PassThrough({ objectMode: true, highWaterMark: 1 });
  readonly #done: Promise<void>;

  constructor(work: (rows: AsyncIterable<Rows>) => Promise<void>) {
    this.#stream.on("error", () => {});
    this.#done = work(this.#stream);
    // Its failure is reported by the next call.
    this.#done.catch(() => {});
  }

  async push(rows: Rows): Promise<void> {
    await Promise.race([this.#done, new Promise((resolve) => this.#stream.write(rows, resolve))]);
    if (this.#stream.destroyed) await this.#done;
  }

  end(): Promise<void> {
    this.#stream.end();
    return this.#done;
  }

  /** Never throws. */
  async cancel(): Promise<void> {
    this.#stream.destroy(new Error("The export was called off."));
    await this.#done.catch(() => {});
  }
}
