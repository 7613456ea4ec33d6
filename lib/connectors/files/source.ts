import { posix } from "node:path";
import { Readable } from "node:stream";
import { FerrylineError } from "../../contracts/errors.ts";
import type { FileInfo, FileStore } from "../../contracts/file-store.ts";
import type { Rows } from "../../contracts/rows.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Piece, Position, ReadOptions, Sizing, Source, Split } from "../../contracts/source.ts";
import type { FileReader, InputFile } from "../../formats/format.ts";
import { openFile } from "../../formats/formats.ts";
import { partsOfName } from "../../job/file-names.ts";
import { readWhole } from "../../formats/read-whole.ts";
import type { SourceOptions } from "../../job/job.ts";
import { BATCH_BYTES, batchOf, isBatch } from "../../rows/batch.ts";
import { columnOrder, reorder } from "./column-order.ts";
import { mapAhead, mapConcurrently } from "./concurrently.ts";
import { isFolder, namesFolder } from "./folders.ts";
import { comparePaths } from "./paths.ts";
import { selectFiles, type RowFiles } from "./selection.ts";
import { planSplits, type PlanPosition, type SplitDetail } from "./splits.ts";
import { changedWhileRead } from "./store-errors.ts";

/** Every worker reads this, so a folder's files are named in its splits and not here. */
interface TableDetail {
  /** The file whose header gave the columns. */
  first: FileInfo;
}

interface ReadPosition {
  range: number;
  offset: number;
}

/** So that a mistake shows before any row moves. The headers of the other files are checked as they are read. */
const HEADERS_CHECKED_AT_PLAN = 1000;
const HIDDEN_FILES_NAMED = 10;

/** A file, or all the files of a folder, as one table. */
export class FileSource implements Source {
  readonly #store: FileStore;
  readonly #options: Omit<SourceOptions, "link" | "consistency">;
  readonly #path: string;
  readonly #wildcards: string[] | undefined;
  #revisited: { place: string; reader: FileReader } | undefined;

  constructor(store: FileStore, options: Omit<SourceOptions, "link" | "consistency">) {
    this.#store = store;
    this.#options = options;
    this.#path = options.path ?? "";
    this.#wildcards = options.files;
  }

  async describe(): Promise<Table<TableDetail>[]> {
    const address = await this.#store.address(this.#path);
    const { files, hidden } = isFolder(this.#path) ? await this.#findFolder(address) : await this.#findFile(address);
    const first = files[0]!;
    const { columns, passage } = await this.#reader(this.#input(address, first));
    const table: Table<TableDetail> = {
      name: isFolder(this.#path) ? posix.basename(this.#path || address) : partsOfName(this.#path).stem,
      address,
      columns,
      key: [],
      estimatedBytes: files.reduce((sum, { size }) => sum + size, 0),
      pinned: true,
      encodings: passage ? [passage.encoding] : [],
      notes: hidden.length > 0 ? [hiddenNote(address, hidden)] : [],
      detail: { first },
    };
    await mapConcurrently(files.slice(1, HEADERS_CHECKED_AT_PLAN), (file) =>
      this.#open(table, this.#input(address, file)),
    );
    return [table];
  }

  async *splits(table: Table, sizing: Sizing, options: { from?: Position }): AsyncIterable<Piece<Split>> {
    const from = options.from as PlanPosition | undefined;
    // The file at which planning stands keeps its version, so that a change to it is found when it is read.
    let files: FileInfo[] = [from ?? (table.detail as TableDetail).first];
    if (isFolder(this.#path)) {
      const listed = (await selectFiles(this.#store, this.#path, this.#wildcards)).files;
      files = files.concat(listed.filter(({ path }) => comparePaths(path, files[0]!.path) > 0));
    }
    yield* planSplits(files, from?.start ?? 0, sizing, (file) => this.#reader(this.#input(table.address!, file)));
  }

  explainCut(_: Table, { single }: Sizing): string {
    return single ? "everything in one sequence" : "whole small files, and ranges of large ones";
  }

  async *read(table: Table, split: Split, { from, encoding, reject }: ReadOptions): AsyncIterable<Piece<Rows>> {
    const { ranges, stepBytes } = split.detail as SplitDetail;
    const resumed = from as ReadPosition | undefined;
    let index = resumed?.range ?? 0;
    let promisedMore = false;

    const opened = mapAhead(ranges.slice(index), async (range) => {
      return { range, ...(await this.#open(table, await preloadIfSmall(this.#input(table.address!, range)))) };
    });
    for await (const { range, reader, order } of opened) {
      const start = index === resumed?.range ? resumed.offset : range.start;
      const rangeEnd = range.end ?? reader.extent;
      const following = ranges[index + 1];
      const afterRange = following && { range: index + 1, offset: following.start };
      const reading = encoding ? reader.passage : reader;
      if (!reading || (encoding && order))
        throw new FerrylineError("data", `${range.path} is not laid out as the first file is.`);
      for await (const { batch, end } of reading.read({ start, end: rangeEnd }, { stepBytes, reject })) {
        if (batch.rowCount === 0) continue;
        const next: ReadPosition | undefined = end < rangeEnd ? { range: index, offset: end } : afterRange;
        promisedMore = next !== undefined;
        yield { data: order && isBatch(batch) ? reorder(batch, order) : batch, next };
      }
      index++;
    }
    // All that followed the last rows was blank or rejected.
    if (promisedMore) yield { data: batchOf([], table.columns.length) };
  }

  async locate(table: Table, { file, offset }: { file: string; offset: number }): Promise<number | undefined> {
    const { lines } = await this.#revisit(table, file, offset);
    return lines ? lines.prove(offset) : offset + 1;
  }

  async lines(table: Table, file: string, offsets: number[]): Promise<(number | undefined)[]> {
    const { lines } = await this.#revisit(table, file, Math.max(...offsets));
    return lines ? lines.at(offsets) : offsets.map((offset) => offset + 1);
  }

  async heading(table: Table, file: string): Promise<string> {
    return (await this.#revisit(table, file)).heading?.() ?? "";
  }

  close(): Promise<void> {
    this.#store.close();
    return Promise.resolve();
  }

  /** The last reader is kept, since it remembers how far it has counted lines. */
  async #revisit(table: Table, place: string, offset = 0): Promise<FileReader> {
    if (this.#revisited?.place !== place) {
      const { first } = table.detail as TableDetail;
      const path = this.#path + place.slice(table.address!.length);
      const file = path === first.path ? first : await this.#store.stat(path);
      if (!file) throw changedWhileRead(place);
      this.#revisited = { place, reader: await this.#reader(this.#input(table.address!, file)) };
    }
    if (this.#revisited.reader.extent <= offset) throw changedWhileRead(place);
    return this.#revisited.reader;
  }

  async #findFile(address: string): Promise<RowFiles> {
    const file = await this.#store.stat(this.#path);
    if (file) return { files: [file], hidden: [] };
    const message = (await namesFolder(this.#store, this.#path))
      ? `${address} is a folder, not a file. End the path in "/" to read its files.`
      : `The file ${address} does not exist. Check the path.`;
    throw new FerrylineError("refused", message);
  }

  async #findFolder(address: string): Promise<RowFiles> {
    const selection = await selectFiles(this.#store, this.#path, this.#wildcards);
    if (selection.files.length > 0) return selection;
    const matching = this.#wildcards ? ` that matches ${this.#wildcards.join(", ")}` : "";
    throw new FerrylineError(
      "refused",
      `No file${matching} was found in ${address}. Check the path; empty and hidden files do not count.`,
    );
  }

  async #open(table: Table, file: InputFile): Promise<{ reader: FileReader; order: number[] | undefined }> {
    const reader = await this.#reader(file);
    const place = this.#placeOf(table.address!, (table.detail as TableDetail).first.path);
    return {
      reader,
      order: columnOrder({ place, columns: table.columns }, { place: file.place, columns: reader.columns }),
    };
  }

  #reader(file: InputFile): Promise<FileReader> {
    return openFile(file, this.#options);
  }

  #input(address: string, { path, size, version }: FileInfo): InputFile {
    const place = this.#placeOf(address, path);
    return { place, size, read: (start, end) => this.#store.read(path, { version, start, end }) };
  }

  #placeOf(address: string, path: string): string {
    return address + path.slice(this.#path.length);
  }
}

/** One request then serves both the header and the rows, and is made ahead of its turn. */
async function preloadIfSmall(file: InputFile): Promise<InputFile> {
  if (file.size > BATCH_BYTES) return file;
  const bytes = await readWhole(file, 0, file.size);
  return { ...file, read: (start, end) => Readable.from([Buffer.from(bytes.subarray(start, end))]) };
}

function hiddenNote(address: string, names: string[]): string {
  const more = names.length > HIDDEN_FILES_NAMED ? ` and ${names.length - HIDDEN_FILES_NAMED} more` : "";
  return `Hidden files in ${address} were skipped: ${names.slice(0, HIDDEN_FILES_NAMED).join(", ")}${more}.`;
}
