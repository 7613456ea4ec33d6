import { createHash } from "node:crypto";
import type { Explanation } from "../../contracts/check.ts";
import type {
  Destination,
  Journal,
  Load,
  Publication,
  PublishedFile,
  Receipt,
  Slice,
  SliceInput,
  Step,
  Target,
} from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { FileStore } from "../../contracts/file-store.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Format } from "../../formats/format.ts";
import type { Job } from "../../job/job.ts";
import { mapConcurrently } from "./concurrently.ts";
import { folderOf, hasFiles, namesFolder } from "./folders.ts";
import { exportsAt, locationOf, occupied, placesOf, refuseClashes } from "./layout.ts";
import { Ledger } from "./ledger.ts";
import { pathOf, type Place } from "./names.ts";
import { Publisher, type Output } from "./publish.ts";

/** Exports tables as files. Each slice is one upload, which stays unseen until it is published. */
export class FileDestination implements Destination {
  readonly #store: FileStore;
  readonly #format: Format;
  readonly #job: Job;
  readonly #ledger: Ledger;

  constructor(store: FileStore, format: Format, job: Job, journal: Journal) {
    this.#store = store;
    this.#format = format;
    this.#job = job;
    this.#ledger = new Ledger(journal);
  }

  async design(tables: Table[]): Promise<Target<Place>[]> {
    const places = placesOf(tables, this.#job, this.#format.extension);
    refuseClashes(places, this.#job);
    return mapConcurrently([...tables.entries()], ([index, table]) => this.#targetFor(table, places[index]!));
  }

  async reach(): Promise<void> {
    await hasFiles(this.#store, folderOf(this.#job.destination.path ?? ""), { shallow: true });
  }

  async explain(load: Load): Promise<Explanation> {
    return (await import("./explain.ts")).explainExport(this.#store, this.#job, load);
  }

  prepare(load: Load): Promise<void> {
    return this.#abortUploads(load.generation);
  }

  async write(load: Load, slice: Slice, input: SliceInput): Promise<Receipt<Output>> {
    const target = load.targets[slice.table]!;
    const columns = target.columns.filter((column) => column !== null);
    const md5 = createHash("md5");
    let rowsWritten = 0;
    const rows = tap(input.rows, ({ rowCount }) => (rowsWritten += rowCount));
    const bytes = tap(
      this.#format.encode(columns, rows, {
        encoding: target.encoding,
        reject: (row) => (rowsWritten--, input.reject(row)),
      }),
      (chunk) => md5.update(chunk),
    );

    const upload = await this.#store.begin(pathOf(target.detail as Place, load.runId, slice));
    try {
      // Before any data flows, since not every store can list its uploads.
      await this.#ledger.add({ generation: load.generation, upload });
      const staged = await this.#store.stage(upload, bytes, { bufferBytes: input.bufferBytes });
      return { ...slice, ...(await input.tally()), rowsWritten, output: { staged, md5: md5.digest("hex") } };
    } catch (error) {
      // The first error is the one to report, and `discard` tries again.
      await this.#store.abort(upload).catch(() => {});
      throw error;
    }
  }

  publish(load: Load, publication: Publication): Promise<Step<{ files: PublishedFile[] }>> {
    return new Publisher(this.#store, this.#job, this.#ledger, load).publish(publication);
  }

  /** A file store has no transaction in which to rule a publish out, so one that has begun rolls forward. */
  withdraw(): Promise<boolean> {
    return Promise.resolve(false);
  }

  discard(): Promise<void> {
    return this.#abortUploads(Infinity);
  }

  close(): Promise<void> {
    this.#store.close();
    return Promise.resolve();
  }

  async #targetFor(table: Table, place: Place): Promise<Target<Place>> {
    const { duplicates } = this.#job.destination;
    const singleWrite = "file" in place;
    const address = await this.#store.address(locationOf(place));
    const isOccupied = (await exportsAt(this.#store, place)).length > 0;
    if (isOccupied && (duplicates === "abandon" || (duplicates === "append" && singleWrite))) {
      throw occupied("invalid", place, address);
    }
    if (singleWrite && !isOccupied && (await namesFolder(this.#store, place.file))) {
      throw new FerrylineError("invalid", `${address} is a folder, not a file. End the path in "/" to export into it.`);
    }
    return {
      name: address,
      address,
      columns: table.columns,
      encoding: this.#format.encodingFor?.(table),
      singleWrite,
      wipes: isOccupied && duplicates === "replace",
      notes: this.#format.notesOn?.(table) ?? [],
      detail: place,
    };
  }

  async #abortUploads(beforeGeneration: number): Promise<void> {
    await mapConcurrently(await this.#ledger.uploads(beforeGeneration), (upload) => this.#store.abort(upload));
  }
}

async function* tap<T>(items: AsyncIterable<T>, see: (item: T) => unknown): AsyncIterable<T> {
  for await (const item of items) {
    see(item);
    yield item;
  }
}
