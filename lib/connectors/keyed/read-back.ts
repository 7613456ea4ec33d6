import type { Load } from "../../contracts/destination.ts";
import type { CopyRequest, ReadBack } from "../../contracts/read-back.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import type { KeyedTable } from "./describe.ts";
import { designTargets } from "./design.ts";
import { KeyedReading } from "./source.ts";
import type { Found, KeyedReader, KeyedTarget, KeyedWriter } from "./store.ts";

/** How to read just what the target stores, with fields that are named as in its detail. Undefined if it is not there. */
export type FindCopy<Own> = (
  target: KeyedTarget<Own>,
  hidesKeys: boolean,
) => Promise<Pick<Found<unknown>, "scope" | "estimatedBytes"> | undefined>;

export class KeyedReadBack<Own> extends KeyedReading implements ReadBack {
  readonly #writer: KeyedWriter<Own>;
  readonly #job: Job;
  readonly #findCopy: FindCopy<Own>;

  constructor(reader: KeyedReader, writer: KeyedWriter<Own>, job: Job, findCopy: FindCopy<Own>) {
    super(reader);
    this.#writer = writer;
    this.#job = job;
    this.#findCopy = findCopy;
  }

  design(tables: Table[]): Promise<KeyedTarget<Own>[]> {
    return designTargets(this.#writer, this.#job, tables, { forReading: true, onceEmpty: [] });
  }

  async describe(load: Load, { table, hidden }: CopyRequest): Promise<KeyedTable | undefined> {
    const target = load.targets[table] as KeyedTarget<Own>;
    const { key, stored, fields, codings } = target.detail;
    const places = [...new Set([...key, ...stored])];
    const columns = places.map((place) => target.columns[place]!);
    const keyNames = columns.slice(0, key.length).map(({ name }) => name);
    const found = await this.#findCopy(
      target,
      keyNames.some((name) => hidden.includes(name)),
    );
    if (!found) return undefined;
    const { section, options } = this.#writer;
    return {
      name: target.name,
      columns,
      key: keyNames,
      estimatedBytes: found.estimatedBytes,
      pinned: false,
      encodings: [],
      notes: [],
      detail: {
        scope: found.scope,
        columns: places.map((place, index) => ({
          name: columns[index]!.name,
          field: fields[place]!,
          coding: codings[place]!,
        })),
        keyLength: key.length,
        keySeparator: options.keySeparator,
        isFixed: true,
        section,
      },
    };
  }

  override close(): Promise<void> {
    this.#writer.close();
    return super.close();
  }
}
