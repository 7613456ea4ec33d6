import { PRINT_WORDS } from "./row-hash.ts";

const FIRST_CAPACITY = 4096;

/** Numbers distinct prints from 0, and keeps a few integers for each. A `Map` would take ten times the memory. */
export class PrintTable {
  size = 0;
  readonly #width: number;
  /** Each entry is a print and then its values. */
  #entries: Int32Array;
  /** Open addressing, never more than half full. A slot holds an entry's number plus one. */
  #slots = new Int32Array(2 * FIRST_CAPACITY);

  constructor(values: number) {
    this.#width = PRINT_WORDS + values;
    this.#entries = new Int32Array(FIRST_CAPACITY * this.#width);
  }

  entryOf(a: number, b: number, c: number, d: number): number {
    if (this.size * 2 === this.#slots.length) this.#grow();
    const slots = this.#slots;
    const entries = this.#entries;
    for (let slot = (b + c) & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
      const entry = slots[slot]! - 1;
      const at = (entry < 0 ? this.size : entry) * this.#width;
      if (entry < 0) {
        entries[at] = a;
        entries[at + 1] = b;
        entries[at + 2] = c;
        entries[at + 3] = d;
        return (slots[slot] = ++this.size) - 1;
      }
      if (entries[at] === a && entries[at + 1] === b && entries[at + 2] === c && entries[at + 3] === d) return entry;
    }
  }

  word(entry: number, word: number): number {
    return this.#entries[entry * this.#width + word]!;
  }

  get(entry: number, value: number): number {
    return this.word(entry, PRINT_WORDS + value);
  }

  set(entry: number, value: number, to: number): void {
    this.#entries[entry * this.#width + PRINT_WORDS + value] = to;
  }

  add(entry: number, value: number, amount: number): void {
    this.set(entry, value, this.get(entry, value) + amount);
  }

  #grow(): void {
    const entries = new Int32Array(this.#entries.length * 4);
    entries.set(this.#entries);
    this.#entries = entries;
    this.#slots = new Int32Array(this.#slots.length * 4);
    const { size } = this;
    for (this.size = 0; this.size < size;) {
      const at = this.size * this.#width;
      this.entryOf(entries[at]!, entries[at + 1]!, entries[at + 2]!, entries[at + 3]!);
    }
  }
}
