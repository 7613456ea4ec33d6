import type { FileInfo } from "../../../contracts/file-store.ts";
import type { Piece, Split } from "../../../contracts/source.ts";
import type { SelectedFile } from "../selection.ts";

/** A pack's list and its records are one stored object each. */
export const MOST_FILES_IN_A_PACK = 1000;

export interface PlannedFile extends FileInfo {
  /** See `SelectedFile`. */
  name: string;
}

export interface Pack {
  files: PlannedFile[];
}

export function filesOfSplit(split: Split): PlannedFile[] {
  return (split.detail as Pack).files;
}

export interface PackLimits {
  bytes: number;
  files: number;
  /** Whether a file can only be read in one go. */
  isUnbroken(file: PlannedFile): boolean;
}

/** Small files share a split. One that is larger than a split has its own, and is never cut: its MD5 needs one pass. */
export async function* packsOf(
  selected: AsyncIterable<SelectedFile> | Iterable<SelectedFile>,
  limits: PackLimits,
): AsyncIterable<Piece<Split<Pack>>> {
  let files: PlannedFile[] = [];
  let bytes = 0;
  let last: SelectedFile | undefined;
  const split = (): Split<Pack> => ({
    estimatedBytes: bytes,
    unbroken: files.length === 1 && limits.isUnbroken(files[0]!),
    detail: { files },
  });
  for await (const each of selected) {
    const { file, name } = each;
    if (last && (files.length === limits.files || bytes + file.size > limits.bytes)) {
      yield { data: split(), next: last.next };
      [files, bytes] = [[], 0];
    }
    files.push({ ...file, name });
    bytes += file.size;
    last = each;
  }
  yield { data: split() };
}
