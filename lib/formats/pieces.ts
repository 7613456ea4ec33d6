import type { InputFile, Range } from "./format.ts";

/** A range in pieces of at most `pieceBytes`, none empty. The last is known as such, even in a stream. */
export async function* piecesOf(
  file: InputFile,
  { start, end }: Range,
  pieceBytes: number,
): AsyncIterable<{ piece: Buffer; isLast: boolean }> {
  let held: Buffer | undefined;
  for await (const chunk of start < end ? file.read(start, end) : []) {
    for (let taken = 0; taken < chunk.length; taken += pieceBytes) {
      if (held) yield { piece: held, isLast: false };
      held = chunk.subarray(taken, taken + pieceBytes);
    }
  }
  if (held) yield { piece: held, isLast: true };
}
