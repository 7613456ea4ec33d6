import type { Piece, Position, Split } from "../../contracts/source.ts";

/** For splits that would come out otherwise if they were cut again: a position holds them all. */
export async function* piecesOfPlan<Detail>(
  from: Position | undefined,
  cut: () => Promise<Split<Detail>[]>,
): AsyncIterable<Piece<Split<Detail>>> {
  const { plan, first } = (from as { plan: Split<Detail>[]; first: number } | undefined) ?? {
    plan: await cut(),
    first: 0,
  };
  for (let index = first; index < plan.length; index++) {
    yield { data: plan[index]!, next: index + 1 < plan.length ? { plan, first: index + 1 } : undefined };
  }
}
