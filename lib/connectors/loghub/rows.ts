import { isUtf8 } from "node:buffer";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Reject } from "../../contracts/rows.ts";
import type { Column, LogicalType } from "../../contracts/schema.ts";
import type { LOGHUB_METADATA } from "../../job/systems/loghub.ts";
import { batchOf } from "../../rows/batch.ts";
import type { Entries } from "../streams/log.ts";
import type { LogGroup, Pair } from "./log-groups.ts";

export type Part = (typeof LOGHUB_METADATA)[number];
type Log = LogGroup["logs"][number];

const MOST_FIELDS = 2000;
const TEXT: LogicalType = { kind: "text" };
const TYPES: Record<Part, LogicalType> = {
  time: { kind: "instant", precision: 0 },
  time_ns_part: { kind: "integer", bits: 32, unsigned: true },
  topic: TEXT,
  source: TEXT,
  tags: { kind: "json", storage: "text" },
  shard: { kind: "integer", bits: 32 },
};

export const metadataColumn = (part: Part): Column => ({ name: `__${part}__`, type: TYPES[part], nullable: true });

/** Not `text`, which would say that the value was written as a string and not as a number. A log cannot tell them apart. */
export const fieldColumn = (name: string): Column => ({
  name,
  type: { kind: "native", name: "field" },
  nullable: true,
});

/** A list of pairs where a key repeats, which an object could not hold. */
function asJson(pairs: Pair[]): string {
  const texts = pairs.map(([key, value]) => [key.toString(), value.toString()] as const);
  return JSON.stringify(new Map(texts).size === texts.length ? Object.fromEntries(texts) : texts);
}

function timeOf({ seconds }: Log): string {
  return `${new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ")}+00`;
}

/** Gathers logs into a batch whose columns are the fields that they have. */
export class LogRows {
  /** About how many the rows so far have. */
  bytes = 0;
  readonly #parts: Part[];
  readonly #shard: number;
  #places = new Map<string, number>();
  #rows: string[][] = [];
  #metadata: (string | null)[][] = [];

  constructor(parts: Part[], shard: number) {
    this.#parts = parts;
    this.#shard = shard;
  }

  /** Answers the logs that can be no rows. */
  add(group: LogGroup): Reject[] {
    const raw: Partial<Record<Part, (Buffer | undefined)[]>> = {
      topic: [group.topic],
      source: [group.source],
      tags: group.tags.flat(),
    };
    const broken = this.#parts.find((part) => raw[part]?.some((bytes) => bytes && !isUtf8(bytes)));
    const shared = {
      topic: group.topic?.toString() ?? null,
      source: group.source?.toString() ?? null,
      tags: asJson(group.tags),
      shard: String(this.#shard),
    };
    const rejects: Reject[] = [];
    for (const log of group.logs) {
      const flaw = broken ? { column: `__${broken}__`, reason: "the value is not valid UTF-8" } : this.#addFields(log);
      if (flaw)
        rejects.push({
          ...flaw,
          reason: `${flaw.reason} (shard ${this.#shard}, time ${timeOf(log)})`,
          row: asJson(log.contents),
        });
      else
        this.#metadata.push(
          this.#parts.map((part) =>
            part === "time" ? timeOf(log) : part === "time_ns_part" ? String(log.nanoseconds) : shared[part],
          ),
        );
    }
    return rejects;
  }

  take(): Entries {
    const columns = [...this.#places.keys()].map(fieldColumn);
    const batch = batchOf(
      this.#rows.map((row) => columns.map((_, place) => row[place] ?? null)),
      columns.length,
    );
    const metadata = this.#parts.length > 0 ? batchOf(this.#metadata, this.#parts.length) : undefined;
    [this.#places, this.#rows, this.#metadata, this.bytes] = [new Map<string, number>(), [], [], 0];
    return { batch, columns, metadata };
  }

  #addFields({ contents }: Log): Pick<Reject, "column" | "reason"> | undefined {
    const row: string[] = [];
    for (const [key, value] of contents) {
      if (!isUtf8(key)) return { reason: "a field's name is not valid UTF-8" };
      const column = key.toString();
      if (!isUtf8(value)) return { column, reason: "the value is not valid UTF-8" };
      const place = this.#places.get(column) ?? this.#places.size;
      if (place === MOST_FIELDS) {
        throw new FerrylineError(
          "data",
          `The logs of shard ${this.#shard} have more than ${MOST_FIELDS} different fields.`,
        );
      }
      if (row[place] !== undefined) return { column, reason: "the log has this field twice" };
      this.#places.set(column, place);
      row[place] = value.toString();
      this.bytes += value.length;
    }
    this.#rows.push(row);
    this.bytes += this.#places.size + 1;
    return undefined;
  }
}
