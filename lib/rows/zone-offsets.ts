import { IANAZone } from "luxon";
import type { Misfit } from "./rule.ts";

export const DAY = 86_400;
const MAX_REMEMBERED_DAYS = 100_000;

/** A day's offset, or the second at which it changes with the offsets on either side. */
type DayOffsets = number | { change: number; before: number; after: number };

/** A time zone's offsets, in seconds east of UTC. Asking luxon takes microseconds, so each day is asked about once. */
export class Zone {
  static readonly #known = new Map<string, Zone>();
  readonly #name: string;
  readonly #days = new Map<number, DayOffsets>();

  /** Shared, since rules and expressions are made again for each split. */
  static named(name: string): Zone {
    if (!Zone.#known.has(name)) Zone.#known.set(name, new Zone(name));
    return Zone.#known.get(name)!;
  }

  private constructor(name: string) {
    this.#name = name;
  }

  offsetAt(epochSecond: number): number {
    if (this.#name === "UTC") return 0;
    const day = Math.floor(epochSecond / DAY);
    const offsets = this.#days.get(day) ?? this.#learn(day);
    if (typeof offsets === "number") return offsets;
    return epochSecond < offsets.change ? offsets.before : offsets.after;
  }

  /** The wall clock is given in seconds, as if it were in UTC. */
  offsetOfWallClock(wallClock: number): number | Misfit {
    const before = this.offsetAt(wallClock - DAY);
    const after = this.offsetAt(wallClock + DAY);
    if (before === after) return before;
    const [offset, other] = [before, after].filter((candidate) => this.offsetAt(wallClock - candidate) === candidate);
    if (offset === undefined) return { problem: `does not exist in ${this.#name}, where the clocks skip it` };
    return other === undefined ? offset : { problem: `happens twice in ${this.#name}, so it needs an offset` };
  }

  #learn(day: number): DayOffsets {
    const zone = IANAZone.create(this.#name);
    const lookUp = (second: number): number => Math.round(zone.offset(second * 1000) * 60);
    let [early, late] = [day * DAY, (day + 1) * DAY];
    const [before, after] = [lookUp(early), lookUp(late)];
    while (before !== after && late - early > 1) {
      const middle = Math.floor((early + late) / 2);
      if (lookUp(middle) === before) early = middle;
      else late = middle;
    }
    const offsets = before === after ? before : { change: late, before, after };
    if (this.#days.size > MAX_REMEMBERED_DAYS) this.#days.clear();
    this.#days.set(day, offsets);
    return offsets;
  }
}
