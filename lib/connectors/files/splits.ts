import type { FileInfo } from "../../contracts/file-store.ts";
import type { Piece, Sizing, Split } from "../../contracts/source.ts";
import type { FileReader } from "../../formats/format.ts";

/** In the positions of the file's reader. With no `end`, it takes the rest of the file. */
export type FileRange = FileInfo & { start: number; end?: number };

export interface SplitDetail {
  ranges: FileRange[];
  stepBytes: number;
}

/** The file, and the position in it, at which the next split begins. */
export type PlanPosition = FileInfo & { start: number };

/** Each file costs a request, however small it is, and a line in the plan. */
const MAX_FILES_IN_PACK = 1000;

/** Packs small files and cuts big ones. The first file is taken from `firstStart` on. */
export async function* planSplits(
  files: FileInfo[],
  firstStart: number,
  { splitBytes, stepBytes, single }: Sizing,
  open: (file: FileInfo) => Promise<FileReader>,
): AsyncIterable<Piece<Split<SplitDetail>>> {
  const piece = (ranges: FileRange[], estimatedBytes: number, next?: PlanPosition): Piece<Split<SplitDetail>> => {
    return { data: { estimatedBytes, unbroken: false, detail: { ranges, stepBytes } }, next };
  };
  let pack: FileRange[] = [];
  let packBytes = 0;

  for (const [index, file] of files.entries()) {
    const following = files[index + 1];
    const afterFile = following && { ...following, start: 0 };
    let start = index === 0 ? firstStart : 0;

    if (!single && (start > 0 || file.size > splitBytes)) {
      const reader = await open(file);
      for (let isLast = false; !isLast;) {
        const isStream = reader.extent === Infinity;
        const { end, bytes } = isStream ? { end: Infinity, bytes: file.size } : await reader.cut(start, splitBytes);
        isLast = end >= reader.extent;
        yield piece(
          [{ ...file, start, end: isLast ? undefined : end }],
          bytes,
          isLast ? afterFile : { ...file, start: end },
        );
        start = end;
      }
      continue;
    }

    pack.push({ ...file, start });
    packBytes += file.size;
    if (!following || (!single && (packBytes + following.size > splitBytes || pack.length === MAX_FILES_IN_PACK))) {
      yield piece(pack, packBytes, afterFile);
      pack = [];
      packBytes = 0;
    }
  }
}
