import type { Difference } from "../../contracts/verification.ts";
import type { Role } from "./comparable.ts";
import { PrintTable } from "./print-table.ts";
import { PRINT_WORDS } from "./row-hash.ts";

/** `dirty`: rows that a load reported as dirty, which excuse those of the source. */
export type ChunkRole = Role | "dirty";

export interface Sighting {
  print: number[];
  chunk: number;
}

/** A difference whose rows are known only by their prints. */
export interface Lead {
  kind: Difference["kind"];
  times: number;
  source?: Sighting;
  destination?: Sighting;
}

/** Plain JSON. */
export interface Findings extends Record<Difference["kind"], number> {
  /** Source rows that are excused as dirty. */
  dirty: number;
  /** Destination rows that are not the job's. */
  others: number;
  exact: boolean;
  leads: Lead[];
}

export function noFindings(): Findings {
  return { missing: 0, extra: 0, changed: 0, dirty: 0, others: 0, exact: true, leads: [] };
}

/** For each print: how often each role has it, and a chunk of each side that does, counted from 1. */
const ROW = { source: 0, owned: 1, others: 2, dirty: 3, sourceChunk: 4, destinationChunk: 5 };
/** For each key: its rows that found no equal and whether any did, and a print's entry for each side. */
const KEY = { lacking: 0, extra: 1, others: 2, matched: 3, source: 4, destination: 5 };
const VALUES = 6;

/** Matches the prints of both sides, in memory. It must be given all or none of those of any one key. */
export class Matcher {
  readonly #rows = new PrintTable(VALUES);

  /** Takes those whose key falls in one of several equal shares. */
  add(prints: Int32Array, role: ChunkRole, chunk: number, share: number, shares: number): void {
    const rows = this.#rows;
    const count = ROW[role];
    const side = role === "source" ? ROW.sourceChunk : ROW.destinationChunk;
    for (let at = 0; at < prints.length; at += PRINT_WORDS) {
      if ((prints[at]! & 0xffffff) % shares !== share) continue;
      const entry = rows.entryOf(prints[at]!, prints[at + 1]!, prints[at + 2]!, prints[at + 3]!);
      rows.add(entry, count, 1);
      if (role !== "dirty" && rows.get(entry, side) === 0) rows.set(entry, side, chunk + 1);
    }
  }

  /** Where the job `merges`, one row stands for all the source's rows of its key. */
  report(findings: Findings, { merges, leadsOfAKind }: { merges: boolean; leadsOfAKind: number }): void {
    const keys = this.#unmatchedByKey(findings, merges);
    const room = { missing: leadsOfAKind, extra: leadsOfAKind, changed: leadsOfAKind };
    for (const { kind } of findings.leads) room[kind]--;
    const note = (kind: Lead["kind"], times: number, key: number): void => {
      findings[kind] += times;
      if (times === 0 || room[kind]-- <= 0) return;
      const source = kind === "extra" ? undefined : this.#sighting(keys.get(key, KEY.source), ROW.sourceChunk);
      const destination =
        kind === "missing" ? undefined : this.#sighting(keys.get(key, KEY.destination), ROW.destinationChunk);
      findings.leads.push({ kind, times, source, destination });
    };

    for (let key = 0; key < keys.size; key++) {
      const unmatched = keys.get(key, KEY.lacking);
      const lacking = merges ? Math.min(unmatched, keys.get(key, KEY.matched) > 0 ? 0 : 1) : unmatched;
      const [extra, others] = [keys.get(key, KEY.extra), keys.get(key, KEY.others)];
      const changed = Math.min(lacking, extra + others);
      note("changed", changed, key);
      note("missing", lacking - changed, key);
      note("extra", Math.max(extra - changed, 0), key);
      findings.others += others - Math.max(changed - extra, 0);
    }
  }

  #unmatchedByKey(findings: Findings, keepsMatched: boolean): PrintTable {
    const rows = this.#rows;
    const keys = new PrintTable(VALUES);
    for (let entry = 0; entry < rows.size; entry++) {
      const source = rows.get(entry, ROW.source);
      const owned = rows.get(entry, ROW.owned);
      const held = owned + rows.get(entry, ROW.others);
      if (source === held && !keepsMatched) continue;

      const dirty = Math.min(Math.max(source - held, 0), rows.get(entry, ROW.dirty));
      const lacking = Math.max(source - held, 0) - dirty;
      const extra = Math.max(owned - source, 0);
      const key = keys.entryOf(rows.word(entry, 0), rows.word(entry, 1), 0, 0);
      findings.dirty += dirty;
      if (lacking > 0) keys.set(key, KEY.source, entry);
      if (extra > 0 || (held > source && keys.get(key, KEY.extra) === 0)) keys.set(key, KEY.destination, entry);
      keys.add(key, KEY.lacking, lacking);
      keys.add(key, KEY.extra, extra);
      keys.add(key, KEY.others, Math.max(held - source, 0) - extra);
      keys.add(key, KEY.matched, Math.min(source, held));
    }
    return keys;
  }

  #sighting(entry: number, side: number): Sighting {
    const print = Array.from({ length: PRINT_WORDS }, (_, word) => this.#rows.word(entry, word));
    return { print, chunk: this.#rows.get(entry, side) - 1 };
  }
}
