import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { FileStore } from "../../contracts/file-store.ts";
import type { Job } from "../../job/job.ts";
import { markerPath } from "./layout.ts";
import type { Ledger } from "./ledger.ts";

/** How long a call that has claimed the removal may stay silent before it is taken for dead. */
const PATIENCE_MILLISECONDS = 5_000;
const POLL_MILLISECONDS = 100;

/**
 * The success marker of one load, and the milestones on either side of it.
 * No store can remove one version of an empty file, so a second, slow removal could take the new marker. Therefore only
 * one call removes the old one, and its twins wait to see it gone.
 */
export class Marker {
  readonly #store: FileStore;
  readonly #path: string | undefined;
  readonly #ledger: Ledger;
  readonly #generation: number;

  constructor(store: FileStore, job: Job, ledger: Ledger, generation: number) {
    this.#store = store;
    this.#path = markerPath(job);
    this.#ledger = ledger;
    this.#generation = generation;
  }

  /** Call it before the first change. Afterwards any marker is this load's own. */
  async open(): Promise<void> {
    const presumedDead = new Set<string>();
    // Looked for before the ledger is read: a marker seen before publishing opened cannot be this run's own.
    while (await this.#isThere()) {
      if ((await this.#ledger.milestones(this.#generation)).includes("opened")) return;
      const id = randomUUID();
      await this.#ledger.add({ generation: this.#generation, claims: id });
      const { milestones, claims } = await this.#ledger.progress(this.#generation);
      const rivals = claims.filter((claim) => claim !== id && !presumedDead.has(claim));
      if (rivals.length === 0 && !milestones.includes("opened")) {
        await this.#remove(id);
        break;
      }
      await this.#ledger.add({ generation: this.#generation, drops: id });
      for (const claim of await this.#waitFor(rivals)) presumedDead.add(claim);
    }
    await this.#ledger.add({ generation: this.#generation, milestone: "opened" });
  }

  /** Call it after the last change. */
  async finish(): Promise<void> {
    await this.#write();
    await this.#ledger.add({ generation: this.#generation, milestone: "finished" });
  }

  async #remove(id: string): Promise<void> {
    try {
      await this.#store.remove([this.#path!]);
    } catch (error) {
      await this.#ledger.add({ generation: this.#generation, drops: id });
      throw error;
    }
    // This call was taken for dead, and has removed the new marker.
    if ((await this.#ledger.milestones(this.#generation)).includes("finished")) await this.#write();
  }

  /** Answers the claims that came to nothing in all that time. */
  async #waitFor(rivals: string[]): Promise<string[]> {
    for (const until = Date.now() + PATIENCE_MILLISECONDS; rivals.length > 0 && Date.now() < until;) {
      // Unevenly, so that two calls that gave way to each other do not meet again.
      await sleep(POLL_MILLISECONDS * (0.5 + Math.random()));
      if (!(await this.#isThere())) return [];
      const { milestones, claims } = await this.#ledger.progress(this.#generation);
      rivals = milestones.includes("opened") ? [] : rivals.filter((claim) => claims.includes(claim));
    }
    return rivals;
  }

  async #isThere(): Promise<boolean> {
    return this.#path !== undefined && (await this.#store.stat(this.#path)) !== undefined;
  }

  /** Never a second version of it: whatever it triggers would run twice. */
  async #write(): Promise<void> {
    if (this.#path !== undefined) await this.#store.put(this.#path, Buffer.alloc(0), "if-absent");
  }
}
