import { randomUUID } from "node:crypto";
import type { DirtySet, KeptRow } from "../../store/records.ts";
import type { GenerationState } from "../../store/run-state.ts";

const CHUNK_CHARACTERS = 1024 * 1024;
/** What a row costs besides its text. It also keeps a chunk to some thousands of rows. */
const ROW_CHARACTERS = 128;

/** Stores dirty rows a chunk at a time, under a name of its own. They count only once a record holds that name. */
export class SetWriter {
  readonly #generation: GenerationState;
  readonly #set: DirtySet;
  readonly #pending: KeptRow[] = [];
  #characters = 0;

  constructor(generation: GenerationState, place: Pick<DirtySet, "table" | "split">) {
    this.#generation = generation;
    this.#set = { name: randomUUID(), chunks: 0, rows: 0, table: place.table, split: place.split };
  }

  get rows(): number {
    return this.#set.rows;
  }

  async add(kept: KeptRow): Promise<void> {
    this.#pending.push(kept);
    this.#set.rows++;
    this.#characters += ROW_CHARACTERS + kept.reason.length;
    for (const value of [kept.row].flat()) this.#characters += (value?.length ?? 0) + 4;
    if (this.#characters >= CHUNK_CHARACTERS) await this.#flush();
  }

  /** Undefined when there are no rows. */
  async finish(): Promise<DirtySet | undefined> {
    if (this.#pending.length > 0) await this.#flush();
    return this.rows > 0 ? { ...this.#set } : undefined;
  }

  async #flush(): Promise<void> {
    // More rows may be added while these are being stored.
    const rows = this.#pending.splice(0).sort(byOrigin);
    this.#characters = 0;
    await this.#generation.dirtyChunk(this.#set.name, this.#set.chunks++).create(rows);
  }
}

/** Parsing, converting and writing each reject at their own time. */
function byOrigin({ origin: a }: KeptRow, { origin: b }: KeptRow): number {
  if (!a || !b) return 0;
  return a.file === b.file ? a.offset - b.offset : a.file < b.file ? -1 : 1;
}
