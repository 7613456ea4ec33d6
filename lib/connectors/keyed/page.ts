import { isUtf8 } from "node:buffer";
import { areEqual } from "./bytes.ts";

const MOST_CELLS_AT_FIRST = 65_536;

/** Rows as a store gave them: each a key and some named fields, all of which lie in `bytes`. */
export class Page {
  readonly bytes: Buffer;
  /** Set by a store that knows this of every key and value. */
  isAllUtf8 = false;
  /** Undefined for a name that is no UTF-8. */
  readonly names: (string | undefined)[] = [];
  /** For each row: its key's start and end, and the place in `cells` at which its own begin. */
  readonly rows: number[] = [];
  /** For each value: its field's place in `names`, its start and its end. */
  cells: Int32Array;
  readonly flaws = new Map<number, string>();
  readonly #fields = new Map<string, number>();
  /** For each field, the start and end of its name where that first stood. */
  readonly #spellings: number[] = [];
  /** For the start of a row and then each field, the one that last followed it. */
  readonly #successors: number[] = [];
  #last = -1;
  #cellsEnd = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.cells = new Int32Array(3 * Math.min(16 + (bytes.length >> 5), MOST_CELLS_AT_FIRST));
  }

  get rowCount(): number {
    return this.rows.length / 3;
  }

  addRow(keyStart: number, keyEnd: number): void {
    this.rows.push(keyStart, keyEnd, this.#cellsEnd);
    this.#last = -1;
  }

  addCell(field: number, start: number, end: number): void {
    const at = this.#cellsEnd;
    if (at === this.cells.length) {
      const { cells } = this;
      (this.cells = new Int32Array(2 * at)).set(cells);
    }
    this.cells[at] = field;
    this.cells[at + 1] = start;
    this.cells[at + 2] = end;
    this.#cellsEnd = at + 3;
  }

  dropLastRow(): void {
    this.#cellsEnd = this.rows.splice(-3)[2]!;
  }

  /** Of the row that was added last. */
  addFlaw(reason: string): void {
    this.flaws.set(this.rowCount - 1, reason);
  }

  /** The field that these bytes name. Rows mostly repeat one order, so that is tried before any string is made. */
  fieldAt(start: number, end: number, nameOf: (spelling: Buffer) => string | undefined = utf8Of): number {
    const { bytes } = this;
    const spellings = this.#spellings;
    const guess = this.#successors[this.#last + 1];
    if (guess !== undefined && areEqual(bytes, start, end, bytes, spellings[2 * guess]!, spellings[2 * guess + 1]!)) {
      return (this.#last = guess);
    }
    const spelling = bytes.toString("latin1", start, end);
    let field = this.#fields.get(spelling);
    if (field === undefined) {
      field = this.names.push(nameOf(bytes.subarray(start, end))) - 1;
      this.#fields.set(spelling, field);
      spellings.push(start, end);
    }
    this.#successors[this.#last + 1] = field;
    return (this.#last = field);
  }

  /** The place in `cells` at which this row's own end. */
  endOf(row: number): number {
    return this.rows[3 * row + 5] ?? this.#cellsEnd;
  }

  isText(start: number, end: number): boolean {
    if (this.isAllUtf8) return true;
    const { bytes } = this;
    for (let at = start; at < end; at++) if (bytes[at]! > 0x7f) return isUtf8(bytes.subarray(at, end));
    return true;
  }
}

export function utf8Of(bytes: Buffer): string | undefined {
  return isUtf8(bytes) ? bytes.toString() : undefined;
}
