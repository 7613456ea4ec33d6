// Cuts a collection by `_id`. A comparison matches values of one type only, so each type gets ranges of its own.
import type { Document } from "mongodb";
import { driverValue, elementsOf, restored, stored, Type, type Element } from "./bson/elements.ts";
import type { MongoSession } from "./session.ts";

const SAMPLES_PER_SPLIT = 200;
const MOST_SAMPLES = 200_000;

/** The types that compare with each other. The rest have too few values to matter. */
const BRACKETS: number[][] = [
  [Type.double, Type.int32, Type.int64, Type.decimal],
  [Type.string],
  [Type.object],
  [Type.binary],
  [Type.objectId],
  [Type.date],
  [Type.timestamp],
];

/** Values of one type from `from` and below `to`; or all that compare with none of `unlike`, in no order. */
export type Range = { from?: string; to?: string } | { unlike: string[] };

export const EVERYTHING: Range = { unlike: [] };

function bracketOf(id: Element): number {
  const bracket = BRACKETS.findIndex((types) => types.includes(id.type));
  // NaN is neither above nor below anything.
  return bracket === 0 && String(driverValue(id)) === "NaN" ? -1 : bracket;
}

/** The ranges of each split. They hold every `_id` once, whatever the sample was. */
export async function cutRanges(session: MongoSession, collection: string, splits: number): Promise<Range[][]> {
  const size = Math.min(splits * SAMPLES_PER_SPLIT, MOST_SAMPLES);
  const pipeline = [{ $sample: { size } }, { $project: { _id: 1 } }, { $sort: { _id: 1 } }];
  const sample = await session.all({ aggregate: collection, pipeline, allowDiskUse: true });
  const ids = sample.map((document) => elementsOf(document)[0]!).filter((id) => id && bracketOf(id) >= 0);

  const plan: Range[][] = [[]];
  const unlike: string[] = [];
  let open: { from?: string; to?: string } = {};
  for (const [index, id] of ids.entries()) {
    const beginsType = index === 0 || bracketOf(ids[index - 1]!) !== bracketOf(id);
    const beginsSplit = index >= (plan.length * ids.length) / splits;
    if (!beginsType && !beginsSplit) continue;
    const bound = stored(id);
    if (beginsType) {
      unlike.push(bound);
      plan.at(-1)!.push((open = {}));
    }
    open.to = bound;
    if (beginsSplit) plan.push([]);
    plan.at(-1)!.push((open = { from: bound }));
  }
  plan.at(-1)!.push({ unlike });
  return plan;
}

/** `after` is the last `_id` that was read. */
export function conditionsOf(range: Range, after: string | undefined): Document[] {
  const compared = (operator: string, bound: string | undefined): Document[] =>
    bound === undefined ? [] : [{ [operator]: restored(bound) }];
  const conditions =
    "unlike" in range
      ? range.unlike.flatMap((bound) =>
          [...compared("$lt", bound), ...compared("$gte", bound)].map(($not) => ({ $not })),
        )
      : [
          ...(after === undefined ? compared("$gte", range.from) : compared("$gt", after)),
          ...compared("$lt", range.to),
        ];
  return conditions.map((_id) => ({ _id }));
}
