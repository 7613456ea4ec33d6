import { isUtf8 } from "node:buffer";
import { isWhiteSpace, type BadRecord, type Flaw, type Scan } from "./scan.ts";

/** Collects a scan record by record, for the dialects that need not be the fastest. */
export class ScanBuilder {
  readonly #bytes: Buffer;
  readonly #columnCount: number;
  readonly #starts: number[] = [];
  readonly #ends: number[] = [];
  readonly #rowStarts: number[] = [];
  readonly #escapedCells: number[] = [];
  readonly #badRecords: BadRecord[] = [];
  #fieldCount = 0;
  consumed = 0;

  constructor(bytes: Buffer, columnCount: number) {
    this.#bytes = bytes;
    this.#columnCount = columnCount;
  }

  addField(start: number, end: number, isEscaped = false): void {
    if (this.#fieldCount++ >= this.#columnCount) return;
    if (isEscaped) this.#escapedCells.push(this.#starts.length);
    this.#starts.push(start);
    this.#ends.push(end);
  }

  /** The record's text ends at `end`, and the next begins at `next`. */
  endRecord(end: number, next: number, found?: Flaw): void {
    const [start, fieldCount] = [this.consumed, this.#fieldCount];
    let flaw = found ?? (fieldCount === this.#columnCount ? undefined : "field-count");
    if (!flaw && !isUtf8(this.#bytes.subarray(start, end))) flaw = "not-utf8";
    if (flaw) {
      this.#dropOpenRecord();
      if (fieldCount > 1 || !isWhiteSpace(this.#bytes, start, end))
        this.#badRecords.push({ flaw, start, end, fieldCount });
    } else {
      this.#rowStarts.push(start);
    }
    this.#fieldCount = 0;
    this.consumed = next;
  }

  finish(): Scan {
    this.#dropOpenRecord();
    return {
      bytes: this.#bytes,
      consumed: this.consumed,
      rowCount: this.#rowStarts.length,
      rowStarts: Float64Array.from(this.#rowStarts),
      starts: Int32Array.from(this.#starts),
      ends: Int32Array.from(this.#ends),
      escapedCells: this.#escapedCells,
      badRecords: this.#badRecords,
    };
  }

  #dropOpenRecord(): void {
    const cellCount = (this.#starts.length = this.#ends.length = this.#rowStarts.length * this.#columnCount);
    while (this.#escapedCells.at(-1)! >= cellCount) this.#escapedCells.pop();
  }
}
