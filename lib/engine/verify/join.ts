import pMap, { pMapIterable } from "p-map";
import type { Deadline } from "../../contracts/destination.ts";
import { PassUnderWay } from "../passes/run-pass.ts";
import type { Turn } from "../turn.ts";
import { addSums, BUCKETS, openChunk, SUM_WORDS, type Chunk } from "./chunks.ts";
import { Matcher, noFindings, type ChunkRole, type Findings } from "./matcher.ts";

export interface PlacedChunk extends Chunk {
  role: ChunkRole;
}

/** One table's prints. */
export interface Join {
  chunks: PlacedChunk[];
  merges: boolean;
}

/** How far a list of joins has come. The last findings are unfinished when `at` is set. */
interface Progress {
  findings: Findings[];
  at?: { bucket: number; share: number; prints: number };
}

export const MOST_LISTED = 100;
/** Past this many for the run, each further table keeps one of each kind. */
const MOST_LEADS = 1000;
const PRINTS_AT_ONCE = 1024 * 1024;
/** Once a table is known to differ, counting its differences stops after this many prints. */
const PRINTS_WORTH_COUNTING = 20_000_000;
const READS_AT_ONCE = 16;

export function differs({ missing, extra, changed }: Findings): boolean {
  return missing + extra + changed > 0;
}

/** What differs in each table. Like a pass, it throws `PassUnderWay` at the deadline and then goes on from there. */
export async function joinAll(turn: Turn, name: string, joins: Join[], deadline: Deadline): Promise<Findings[]> {
  const saved = turn.generation.pass(name).progress<Progress>();
  const steps = await saved.length();
  const progress: Progress = steps === 0 ? { findings: [] } : structuredClone(await saved.at(steps - 1).require());
  let worked = false;
  for (let index = progress.findings.length - (progress.at ? 1 : 0); index < joins.length; index++) {
    const leads = progress.findings.slice(0, index).reduce((sum, findings) => sum + findings.leads.length, 0);
    const findings = (progress.findings[index] ??= noFindings());
    for await (const at of join(turn, joins[index]!, findings, leads < MOST_LEADS ? MOST_LISTED : 1, progress.at)) {
      if (worked && Date.now() >= deadline.soft) {
        await saved.at(steps).create({ ...progress, at });
        throw new PassUnderWay("progress");
      }
      worked = true;
    }
    progress.at = undefined;
  }
  // What a twin has saved may be unfinished. It will come to the same findings.
  if (worked) await saved.at(steps).create(progress);
  return progress.findings;
}

/** Yields where it stands before each piece of work. */
async function* join(
  { engine }: Turn,
  { chunks, merges }: Join,
  findings: Findings,
  leadsOfAKind: number,
  from: Progress["at"],
): AsyncIterable<NonNullable<Progress["at"]>> {
  const sideOf = (role: ChunkRole): number => (role === "source" ? 0 : role === "dirty" ? 2 : 1);
  const emptySums = (buckets: number): Float64Array[] => [0, 1, 2].map(() => new Float64Array(buckets * SUM_WORDS));
  const totals = emptySums(1);
  for (const { role, sums } of chunks) addSums(totals[sideOf(role)]!, sums);
  if (isEqual(totals, 0)) return;

  const sums = emptySums(BUCKETS);
  const open = (chunk: PlacedChunk): ReturnType<typeof openChunk> =>
    openChunk(engine.store.files, chunk, sums[sideOf(chunk.role)]!);
  const readers = await pMap(chunks, open, { concurrency: READS_AT_ONCE });
  const printsIn = (bucket: number): number => sums.reduce((sum, side) => sum + side[bucket * SUM_WORDS]!, 0);

  for (let { bucket, share, prints: seen } = from ?? { bucket: 0, share: 0, prints: 0 }; bucket < BUCKETS; share = 0) {
    const first = bucket++;
    if (isEqual(sums, first)) continue;
    let prints = printsIn(first);
    while (bucket < BUCKETS && !isEqual(sums, bucket) && prints + printsIn(bucket) <= PRINTS_AT_ONCE) {
      prints += printsIn(bucket++);
    }
    const [end, shares] = [bucket, Math.ceil(prints / PRINTS_AT_ONCE)];
    for (; share < shares; share++, seen += prints / shares) {
      if (seen > PRINTS_WORTH_COUNTING && differs(findings)) return void (findings.exact = false);
      yield { bucket: first, share, prints: seen };
      const matcher = new Matcher();
      let chunk = 0;
      for await (const read of pMapIterable(readers, (each) => each(first, end), { concurrency: READS_AT_ONCE })) {
        matcher.add(read, chunks[chunk]!.role, chunk++, share, shares);
      }
      matcher.report(findings, { merges, leadsOfAKind });
    }
  }
}

function isEqual([source, destination]: Float64Array[], bucket: number): boolean {
  const at = bucket * SUM_WORDS;
  return source!.subarray(at, at + SUM_WORDS).every((sum, word) => sum === destination![at + word]);
}
