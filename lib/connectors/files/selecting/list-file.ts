import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { FerrylineError } from "../../../contracts/errors.ts";
import type { FileStore } from "../../../contracts/file-store.ts";
import { percentDecode } from "../../../job/link.ts";
import { comparePaths } from "../paths.ts";

const LARGEST_LIST_BYTES = 128 * 1024 * 1024;

export interface FileList {
  address: string;
  version: string;
  /** From the source store's root, sorted, each once. */
  paths: string[];
}

/** The folder that a list's entries must stay in. */
export interface Bounds {
  /** From the store's root. */
  folder: string;
  address: string;
  /** The same folder from the server's own root, which differs for a home folder or a symbolic link. */
  real: string;
  /** What a URL in the list begins with, up to its path. */
  origin: string;
}

export async function boundsOf(store: FileStore, linkUrl: string, folder: string): Promise<Bounds> {
  const [root, address] = await Promise.all([store.address(""), store.address(folder)]);
  return { folder, address, real: address.slice(root.length), origin: originOf(linkUrl) };
}

export async function readList(store: FileStore, path: string, bounds: Bounds): Promise<FileList> {
  const address = await store.address(path);
  const refuse = (problem: string): never => {
    throw new FerrylineError("refused", `The list file ${address} ${problem}.`);
  };
  const { size, version } = (await store.stat(path)) ?? refuse("does not exist. Check source.list");
  if (size > LARGEST_LIST_BYTES) refuse("is larger than 128 MB. Divide it among several runs");
  const bytes = await buffer(store.read(path, { version, start: 0, end: size }));
  if (!isUtf8(bytes) || bytes.includes(0)) refuse("is not UTF-8 text. Save it as that");

  const paths = new Set<string>();
  for (const [index, line] of new TextDecoder()
    .decode(bytes)
    .split(/\r\n?|\n/)
    .entries()) {
    if (line.trim() === "") continue;
    // The line is not repeated, since a URL may hold a secret.
    paths.add(pathOfEntry(line, bounds, (problem) => refuse(`has on line ${index + 1} ${problem}`)));
  }
  return { address, version, paths: [...paths].sort(comparePaths) };
}

/** An entry is a path below the folder, a path from the store's root, or a URL. */
export function pathOfEntry(entry: string, bounds: Bounds, refuse: (problem: string) => never): string {
  const outside = (): never =>
    refuse(`a file outside ${bounds.address}. Remove it, or widen the source's link or path`);
  let written = entry;
  if (/^[a-z][a-z\d]*:\/\//i.test(entry)) {
    const isKey = entry.startsWith("s3:");
    if (!isKey && /[?#]/.test(entry)) refuse("a URL with a query. Put a query that all files share in the link");
    if (originOf(entry) !== bounds.origin) outside();
    const path = entry.replace(/^[^/]*\/\/[^/]*/, "") || "/";
    written = isKey ? path : (percentDecode(path) ?? refuse("a URL with a % that begins no escape"));
  }
  const start = written.startsWith("/")
    ? `/${[bounds.folder, bounds.real].find((folder) => written.startsWith(`/${folder}`)) ?? outside()}`
    : (/^(\.\/)*/.exec(written)?.[0] ?? "");
  const name = written.slice(start.length);
  if (name === "" || name.endsWith("/")) refuse("a folder. Name each of its files");
  if (name.split(/[\\/]/).includes("..")) outside();
  // Else one file could be named in two ways, and be taken twice.
  if (!bounds.origin.startsWith("s3:") && /(^|\/)\.?(\/|$)|\0/.test(name)) refuse('a path with "//" or "." in it');
  return bounds.folder + name;
}

/** With no user, and no port where it is the scheme's own. */
function originOf(url: string): string {
  const parsed = URL.parse(/^[^/]*\/\/[^/]*/.exec(url)![0]);
  return parsed ? `${parsed.protocol}//${parsed.host}` : "";
}
