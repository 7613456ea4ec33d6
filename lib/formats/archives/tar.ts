import { pipeline } from "node:stream/promises";
import tar from "tar-stream";
import { damaged, limitEntries, type Archive, type ArchiveEntry, type PackedFile } from "./archive.ts";
import { ForwardReader } from "./forward-reader.ts";
import { gunzipped } from "./gzip.ts";

/** The package's own type lacks `byteOffset`. */
interface Header {
  name: string;
  size: number;
  type: string | null;
  byteOffset: number;
  pax?: Record<string, string> | null;
}

const ODDITIES: Record<string, string> = { symlink: "a symbolic link", link: "a hard link" };

/** Reads the file through once, since its only checksum is at its end. Its entries then come from a second pass. */
export async function openTarGz(file: PackedFile): Promise<Archive> {
  const reader = new ForwardReader(() => gunzipped(file), false);
  const entries: ArchiveEntry[] = [];
  const extract = tar.extract();
  let seen = 0;
  extract.on("entry", (declared, content, next) => {
    const header = declared as unknown as Header;
    const { name, size, type, byteOffset } = header;
    try {
      limitEntries(file.place, ++seen);
    } catch (error) {
      return next(error as Error);
    }
    const read = (): AsyncIterable<Buffer> => reader.read(byteOffset, byteOffset + size);
    if (type !== "directory") entries.push({ name, size, oddity: oddityOf(header), read });
    content.on("error", () => {});
    content.on("end", () => next());
    content.resume();
  });
  await pipeline(gunzipped(file), extract as unknown as NodeJS.WritableStream).catch((error: unknown) => {
    throw damaged(file.place, error);
  });
  return { entries, close: () => reader.close() };
}

function oddityOf({ name, type, pax }: Header): string | undefined {
  if (Object.keys(pax ?? {}).some((key) => key.startsWith("GNU.sparse."))) return "a sparse file";
  if (type !== "file" && type !== "contiguous-file") return ODDITIES[type ?? ""] ?? "no regular file";
  return name.includes("\ufffd") ? "named in something other than UTF-8" : undefined;
}
