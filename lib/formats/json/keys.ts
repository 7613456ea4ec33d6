import type { JsonReading } from "../../job/formats/json.ts";

/** One key at one place in the records. */
export class Key {
  /** Its place among the columns, once it has had a value. */
  column = -1;
  /** The keys that followed it, and that began its object, last time. */
  next: Key | undefined = undefined;
  first: Key | undefined = undefined;
  readonly children = new Map<string, Key>();
  /** How many bytes it is spelt with, quotes included. */
  length: number;
  readonly #words: Int32Array;
  readonly #lastMask: number;

  readonly path: string;
  /** Of its column. */
  readonly name: string;
  /** An object here becomes columns. */
  readonly opens: boolean;
  /** Its cells are JSON text. */
  readonly isDocument: boolean;

  constructor(spelling: Buffer, about: Pick<Key, "path" | "name" | "opens" | "isDocument">) {
    ({ path: this.path, name: this.name, opens: this.opens, isDocument: this.isDocument } = about);
    this.length = spelling.length;
    const whole = Buffer.concat([spelling], 4 * Math.ceil(spelling.length / 4));
    this.#words = Int32Array.from({ length: whole.length / 4 }, (_, word) => whole.readInt32LE(4 * word));
    this.#lastMask = -1 >>> (8 * (whole.length - spelling.length));
  }

  /** No spelling holds a zero, so this stops within the padding. */
  isAt(view: DataView, at: number): boolean {
    const words = this.#words;
    const last = words.length - 1;
    for (let word = 0; word < last; word++, at += 4) if (view.getInt32(at, true) !== words[word]) return false;
    return (view.getInt32(at, true) & this.#lastMask) === words[last] && this.length > 0;
  }

  /** Other keys may still expect it. */
  retire(): void {
    this.length = 0;
    this.next = this.first = undefined;
  }
}

/** The keys and columns that one reading has met. Those of a record that is not kept are taken back. */
export class Keys {
  readonly root = new Key(Buffer.from('""'), { path: "", name: "", opens: true, isDocument: false });
  readonly names: string[] = [];
  count = 0;
  readonly #columns = new Map<string, number>();
  readonly #options: JsonReading;
  readonly isDocument: (name: string) => boolean;
  #undo: (() => void)[] = [];

  constructor(options: JsonReading, isDocument: (name: string) => boolean) {
    this.#options = options;
    this.isDocument = isDocument;
  }

  add(parent: Key, text: string, spelling: Buffer): Key {
    const { flatten = false, flattenSeparator = "." } = this.#options;
    const path = parent === this.root ? text : `${parent.path}.${text}`;
    const name = parent === this.root ? text : parent.name + flattenSeparator + text;
    const opens = Array.isArray(flatten) ? flatten.some((listed) => `${listed}.`.startsWith(`${path}.`)) : flatten;
    const key = new Key(spelling, { path, name, opens, isDocument: this.isDocument(name) });
    parent.children.set(text, key);
    this.count++;
    this.#undo.push(() => {
      parent.children.delete(text);
      key.retire();
      this.count--;
    });
    return key;
  }

  /** The key `a.b` and the key `b` inside `a` share a column. */
  giveColumn(key: Key): number {
    const isNew = !this.#columns.has(key.name);
    if (isNew) this.#columns.set(key.name, this.names.push(key.name) - 1);
    this.#undo.push(() => {
      key.column = -1;
      if (isNew) this.#columns.delete(this.names.pop()!);
    });
    return (key.column = this.#columns.get(key.name)!);
  }

  keep(): void {
    if (this.#undo.length > 0) this.#undo = [];
  }

  takeBack(): void {
    while (this.#undo.length > 0) this.#undo.pop()!();
  }
}
