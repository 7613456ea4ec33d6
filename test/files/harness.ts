import { readdir } from "node:fs/promises";
import { expect, onTestFinished } from "vitest";
import { FileSource } from "../../lib/connectors/files/source.ts";
import { LocalStore } from "../../lib/connectors/local/store.ts";
import { S3Store } from "../../lib/connectors/s3/store.ts";
import type { FileStore } from "../../lib/contracts/file-store.ts";
import type { Batch, Reject } from "../../lib/contracts/rows.ts";
import type { Sizing } from "../../lib/contracts/source.ts";
import { csvFormat } from "../../lib/formats/csv/format.ts";
import type { InputFile } from "../../lib/formats/format.ts";
import type { CsvReading } from "../../lib/job/formats/csv.ts";
import { rowValues } from "../../lib/rows/batch.ts";
import { openUploadsIn } from "../support/open-uploads.ts";
import { createBucket, tempFolder } from "../testbed/index.ts";

export type Row = (string | null)[];

export interface TestStore {
  store: FileStore;
  /** Uploads that are neither committed nor aborted. */
  leftovers(): Promise<string[]>;
  /** Files of one size that were written in the same second have the same version. */
  hasCoarseVersions?: boolean;
  /** Of two writers that race, both may find a name free. */
  hasRacyCommits?: boolean;
  /** How many files a page of a listing holds, where that is not 1,000. 0 where listings have no pages. */
  pageSize?: number;
}

export function localStore(): TestStore & { root: string } {
  const root = tempFolder();
  const leftovers = async () => (await readdir(root, { recursive: true })).filter((name) => name.endsWith(".tmp"));
  return { store: new LocalStore(root), root, leftovers };
}

export async function s3Store(): Promise<TestStore & { link: { url: string; endpoint: string } }> {
  const { name, endpoint, client } = await createBucket();
  const store = new S3Store({ bucket: name, endpoint });
  onTestFinished(() => store.close());
  const leftovers = () => openUploadsIn({ client, name });
  return { store, leftovers, link: { url: `s3://${name}`, endpoint } };
}

export const stores: [string, () => Promise<TestStore>][] = [
  ["local", async () => localStore()],
  ["s3", s3Store],
];

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export async function* streamOf<T>(...items: T[]): AsyncIterable<T> {
  yield* items;
}

export async function putAll(store: FileStore, files: Record<string, string | Buffer>): Promise<void> {
  for (const [path, content] of Object.entries(files)) await store.put(path, Buffer.from(content), "replace");
}

export async function contentsOf(store: FileStore): Promise<Record<string, string>> {
  const paths = (await collect(store.list(""))).map(({ path }) => path).sort();
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, String(await store.get(path))])));
}

export function rowsOf(batch: Batch): Row[] {
  return Array.from({ length: batch.rowCount }, (_, row) => rowValues(batch, row));
}

export function memoryFile(content: string | Buffer, chunkBytes = 65536): InputFile {
  const bytes = Buffer.from(content);
  return {
    place: "a.csv",
    size: bytes.length,
    async *read(start, end) {
      for (let at = start; at < end; at += chunkBytes)
        yield Buffer.from(bytes.subarray(at, Math.min(at + chunkBytes, end)));
    },
  };
}

export async function readCsv(file: InputFile, options: CsvReading = {}, stepBytes = Infinity) {
  const reader = await csvFormat({ reading: { csv: options } }).open(file);
  const rejects: Reject[] = [];
  const reject = async (rejected: Reject) => void rejects.push(rejected);
  const pieces = await collect(reader.read({ start: 0, end: reader.extent }, { stepBytes, reject }));
  return { names: reader.columns.map(({ name }) => name), rows: pieces.flatMap(({ batch }) => rowsOf(batch)), rejects };
}

export function sourceOf(store: FileStore, path: string, files?: string[]): FileSource {
  return new FileSource(store, { path, files });
}

export function sizing(splitBytes: number, stepBytes = splitBytes): Sizing {
  return { splitBytes, stepBytes, single: false };
}

/** Plans and reads as the engine does: through JSON, and locating each reject. */
export async function readSource(source: FileSource, sizes: Sizing = sizing(1 << 20)) {
  const table = throughJson((await source.describe())[0]!);
  const splits = (await collect(source.splits(table, sizes, {}))).map(({ data }) => throughJson(data));
  const rows: Row[] = [];
  const rejects: (Reject & { line?: number })[] = [];
  const reject = async (rejected: Reject) => {
    rejects.push({ ...rejected, line: await source.locate(table, rejected.origin!) });
  };
  for (const split of splits) {
    for await (const { data } of source.read(table, split, { reject })) rows.push(...rowsOf(data as Batch));
  }
  return { table, splits, rows, rejects };
}

export function throughJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

export function failure(kind: string, message: RegExp) {
  return { kind, message: expect.stringMatching(message) };
}
