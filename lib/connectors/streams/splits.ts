import type { Piece, Sizing, Split } from "../../contracts/source.ts";
import type { Log, Stretch } from "./log.ts";
import type { LogTable } from "./source.ts";
import { lengthOf } from "./stretches.ts";

export interface SplitDetail {
  stretches: Stretch[];
  stepBytes: number;
}

/** Long stretches are cut, and short ones share a split. `resumed` is the rest of the stretch at which planning stands. */
export async function* splitsOf(
  log: Log,
  { name, detail }: LogTable,
  { splitBytes, stepBytes, single }: Sizing,
  resumed: Stretch | undefined,
): AsyncIterable<Piece<Split<SplitDetail>>> {
  const bytesOf = (stretch: Stretch): number => lengthOf(stretch) * detail.bytesPerPlace;
  const later = detail.stretches.slice(
    detail.stretches.findIndex(({ partition }) => partition === resumed?.partition) + 1,
  );
  let [stretches, bytes]: [Stretch[], number] = [[], 0];
  const split = (): Split<SplitDetail> => ({
    estimatedBytes: Math.ceil(bytes),
    unbroken: false,
    detail: { stretches, stepBytes },
  });

  for (const whole of resumed ? [resumed, ...later] : later) {
    const parts = single ? 1 : Math.ceil(bytesOf(whole) / splitBytes);
    const bounds = [whole.from, ...(parts > 1 ? await log.cut(name, whole, parts) : []), whole.to];
    for (const [index, to] of bounds.slice(1).entries()) {
      const part = { ...whole, from: bounds[index]!, to, isOldest: whole.isOldest && index === 0 };
      if (!single && stretches.length > 0 && bytes + bytesOf(part) > splitBytes) {
        yield { data: split(), next: { ...part, to: whole.to } };
        [stretches, bytes] = [[], 0];
      }
      stretches.push(part);
      bytes += bytesOf(part);
    }
  }
  yield { data: split() };
}
