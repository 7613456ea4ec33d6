import type { BatchOptions, FileBatch, IncomingFile } from "../../../contracts/copy.ts";
import { FerrylineError, toFailure } from "../../../contracts/errors.ts";
import type { FileStore } from "../../../contracts/file-store.ts";
import type { Job } from "../../../job/job.ts";
import { differsFromSidecar, sidecarMd5 } from "../sidecar.ts";
import { isArchive, nameOfFile, packingOf } from "./naming.ts";
import type { PlannedFile } from "./packs.ts";

/** Each archive of a pack is a batch, and so is each stretch of other files. */
export async function* batchesOf(
  store: FileStore,
  job: Job,
  planned: PlannedFile[],
  { skip, onRead }: BatchOptions,
): AsyncIterable<FileBatch> {
  const groups: PlannedFile[][] = [];
  for (const [index, file] of planned.entries()) {
    if (index === 0 || isArchive(job, file.name) || isArchive(job, planned[index - 1]!.name)) groups.push([]);
    groups.at(-1)!.push(file);
  }
  const placeOf = placer(store);
  const unpacking = job.source.unpack && (await import("./unpacking.ts"));

  for (const group of groups.slice(skip)) {
    const isLast = group === groups.at(-1);
    const files: IncomingFile[] = [];
    for (const file of group) files.push(incoming(store, job, file, await placeOf(file), onRead));
    const first = group[0]!;
    if (!unpacking || !isArchive(job, first.name)) {
      const unpacked = files.map((file, index) =>
        packingOf(job, group[index]!.name) ? unpacking!.gunzippedFile(job, file) : file,
      );
      yield { files: unpacked, unbroken: false, isLast };
      continue;
    }
    const archive = await unpacking.openArchive(job, files[0]!, first.name);
    try {
      yield { files: archive.files, unbroken: true, isLast };
    } finally {
      await archive.close();
    }
  }
}

/** Asks for the address of each folder that the job names, and not for each file's. */
function placer(store: FileStore): (file: PlannedFile) => Promise<string> {
  const addresses = new Map<string, string>();
  return async ({ path, name }) => {
    if (!path.endsWith(name)) return store.address(path);
    const root = path.slice(0, path.length - name.length);
    if (!addresses.has(root)) addresses.set(root, await store.address(root));
    return addresses.get(root)! + name;
  };
}

function incoming(
  store: FileStore,
  job: Job,
  { path, name, size, version, sequential }: PlannedFile,
  place: string,
  onRead: BatchOptions["onRead"],
): IncomingFile {
  const { md5Suffix } = job.source;
  let expected: string | undefined;
  const expectedMd5 = async (suffix: string): Promise<string> => (expected ??= await sidecarMd5(store, path, suffix));
  const onContentType = (contentType: string): void => void (file.contentType = contentType);
  const file: IncomingFile = {
    place,
    name: nameOfFile(job, name),
    size,
    seekable: !sequential,
    async *read(start) {
      // A missing sidecar should not show only after a terabyte.
      if (md5Suffix !== undefined) await expectedMd5(md5Suffix);
      try {
        for await (const chunk of store.read(path, { version, start, end: size, onContentType })) {
          await onRead(chunk.length);
          yield chunk;
        }
      } catch (error) {
        // The files that are already copied stand, so a change is this file's failure and no reason to start again.
        const { kind, message } = toFailure(error);
        throw kind === "redo" ? new FerrylineError("data", message) : error;
      }
    },
    async confirm(md5) {
      if (md5Suffix === undefined || md5 === (await expectedMd5(md5Suffix))) return;
      throw differsFromSidecar(place, md5, expected!);
    },
  };
  return file;
}
