import type { Blueprint } from "../builder.ts";
import { digest } from "../work-area.ts";
import type { Remarks } from "./remarks.ts";

export interface NameRules {
  fits(name: string): boolean;
  /** Equal for names that the server cannot tell apart. */
  fold(name: string): string;
}

type Owner = Pick<Blueprint, "table" | "source">;

/** Finds free names in one namespace. A name stays as it is where it can; the same input gives the same names. */
export class Namer {
  readonly #rules: NameRules;
  readonly #remarks: Remarks;
  readonly #taken: Set<string>;

  constructor(rules: NameRules, remarks: Remarks, taken: Iterable<string> = []) {
    this.#rules = rules;
    this.#remarks = remarks;
    this.#taken = new Set([...taken].map((name) => rules.fold(name)));
  }

  /** In order of preference. A name that begins with its table's follows the table. */
  static candidates(rules: NameRules, { table, source }: Owner, name: string): string[] {
    const own = name.startsWith(`${source.name}_`) ? table.name + name.slice(source.name.length) : name;
    const marked = (mark: string): string => {
      const characters = [...own];
      while (!rules.fits(characters.join("") + mark)) characters.pop();
      return characters.join("") + mark;
    };
    const prefixed = own.startsWith(`${table.name}_`) ? [] : [`${table.name}_${own}`];
    const marks = [1, 2, 3].map((attempt) => `_${digest(JSON.stringify([table.name, name, attempt]), 8)}`);
    return [own, ...prefixed, ...marks.map(marked)].filter((each) => rules.fits(each));
  }

  /** With `madeUp`, the source had no name for it, so that there is no change to report. */
  take(owner: Owner, name: string, madeUp = false): string {
    const isFree = (each: string): boolean => !this.#taken.has(this.#rules.fold(each));
    const isPlain = owner.table.name === owner.source.name && this.#rules.fits(name) && isFree(name);
    const candidates = isPlain ? [name] : Namer.candidates(this.#rules, owner, name);
    const chosen = candidates.find(isFree) ?? candidates.at(-1)!;
    this.#taken.add(this.#rules.fold(chosen));
    const followsTable = chosen === owner.table.name + name.slice(owner.source.name.length);
    if (chosen !== name && !madeUp && !followsTable)
      this.#remarks.list("Renamed, because the name is taken or too long", `${owner.table.name}.${name} to ${chosen}`);
    return chosen;
  }
}
