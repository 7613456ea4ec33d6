import type { Deadline } from "../../contracts/destination.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Difference } from "../../contracts/verification.ts";
import type { PlannedSplit } from "../../store/records.ts";
import { runPass, type PassRequest } from "../passes/run-pass.ts";
import type { Turn } from "../turn.ts";
import type { Part } from "./comparable.ts";
import { describeLead } from "./differences.ts";
import type { FoundCell, FoundRows, Seeking } from "./folds.ts";
import { MOST_LISTED, type PlacedChunk } from "./join.ts";
import { sidesOfParts } from "./layout.ts";
import type { Findings, Lead, Sighting } from "./matcher.ts";
import type { Pairing } from "./pairing.ts";

/** A chunk of rows that were read. Those of one split share their `origin`, and are listed in order. */
export interface ReadChunk extends PlacedChunk {
  origin?: { table: Table; part: Part; split: PlannedSplit };
}

/** About how far into its chunk a row lies. */
const BYTES_TO_A_ROW = 12 * 1024 * 1024;

interface TableLead extends Lead {
  table: number;
}

/** Reads again the few places that hold the first differences. Answers those of each table. */
export async function seekDifferences(
  turn: Turn,
  pairings: Pairing[],
  chunks: ReadChunk[][],
  findings: Findings[],
  deadline: Deadline,
): Promise<Difference[][]> {
  const differences = pairings.map((): Difference[] => []);
  const leads = chooseLeads(findings);
  if (leads.length === 0) return differences;

  const { pass, receipts } = await runPass<Seeking, string>(turn, "verify-rows", deadline, () =>
    Promise.resolve(seekingPass(pairings, chunks, leads)),
  );
  const found = pairings.map((): FoundRows => ({}));
  for (const { table, output } of receipts) {
    Object.assign(found[pass.input.parts[table]!.table]!, JSON.parse(String(await turn.run.scratch.get(output))));
  }
  for (const lead of leads) {
    const cellsOf = (sighting?: Sighting): FoundCell[] | undefined =>
      sighting && found[lead.table]![sighting.print.join()];
    const difference = describeLead(pairings[lead.table]!, lead, cellsOf(lead.source), cellsOf(lead.destination));
    if (difference) differences[lead.table]!.push(difference);
  }
  const order = (difference: Difference): string => JSON.stringify(difference.key ?? difference.row);
  const { compare } = new Intl.Collator("en", { numeric: true });
  return differences.map((list) => list.sort((a, b) => compare(order(a), order(b))));
}

/** Each table, and each kind of difference in it, gets its turn. */
function chooseLeads(findings: Findings[]): TableLead[] {
  const ranked = findings.flatMap(({ leads }, table) => {
    const earlier = { missing: 0, extra: 0, changed: 0 };
    return leads.map((lead) => ({ ...lead, table, rank: earlier[lead.kind]++ }));
  });
  return ranked.sort((a, b) => a.rank - b.rank).slice(0, MOST_LISTED);
}

function seekingPass(pairings: Pairing[], chunks: ReadChunk[][], leads: TableLead[]): PassRequest<Seeking> {
  const sightings = leads
    .flatMap(({ table, source, destination }) =>
      [source ?? [], destination ?? []].flat().map((each) => ({ ...each, table })),
    )
    .sort((a, b) => a.chunk - b.chunk);
  const wanted = new Map<NonNullable<ReadChunk["origin"]>, Seeking["wanted"][0]>();
  for (const { table, chunk, print } of sightings) {
    const { origin, from } = chunks[table]![chunk]!;
    if (!wanted.has(origin!)) wanted.set(origin!, { prints: [], from });
    wanted.get(origin!)!.prints.push(print);
  }
  const origins = [...wanted.keys()];
  const parts = [...new Set(origins.map(({ part }) => part))];
  return {
    fold: "seek",
    tables: parts.map((part) => origins.find((origin) => origin.part === part)!.table),
    sides: sidesOfParts(parts),
    held: true,
    splits: [...wanted].map(([{ split, part }, { prints }]) => ({
      ...split,
      table: parts.indexOf(part),
      estimatedBytes: Math.min(split.estimatedBytes, prints.length * BYTES_TO_A_ROW),
    })),
    input: { pairings, parts, wanted: [...wanted.values()] },
  };
}
