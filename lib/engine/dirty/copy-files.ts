import type { Rows } from "../../contracts/rows.ts";
import type { LogicalType } from "../../contracts/schema.ts";
import { partsOfName } from "../../job/file-names.ts";
import { isFileLink } from "../../job/link.ts";
import { batchOf } from "../../rows/batch.ts";
import { chooseRule } from "../../rows/choose-rule.ts";
import type { Design, DirtySet } from "../../store/records.ts";
import { mappedTable } from "../pipeline.ts";
import type { Turn } from "../turn.ts";
import { readSets, toDirtyRow, type LocatedRow } from "./reading.ts";

export interface CopyFile {
  name: string;
  /** Must be read to its end before the next file is asked for. */
  bytes: AsyncIterable<Buffer>;
}

/** The files of a copy of dirty rows. Each reads the stored chunks afresh, so that memory stays bounded. */
export function* copyFiles({ engine, job, generation }: Turn, design: Design, sets: DirtySet[]): Iterable<CopyFile> {
  const stems = stemsOf(isFileLink(job.destination.link) ? design.tables : design.targets);
  for (const index of new Set(sets.map(({ table }) => table))) {
    const own = sets.filter(({ table }) => table === index);
    const chunks = (): AsyncIterable<LocatedRow[]> => readSets(generation, own);
    const table = mappedTable(design, index);
    const stem = stems[index]!;
    /** The extension for the records under each heading. */
    const headings = new Map<string, string>();
    let hasParsed = false;

    async function* reasons(): AsyncIterable<Buffer> {
      for await (const rows of chunks()) {
        hasParsed ||= rows.some(({ row }) => typeof row !== "string");
        for (const row of rows.filter(isUnparsed)) {
          const format = job.source.format ?? partsOfName(row.origin?.file ?? "").format;
          headings.set(row.heading ?? "", format === "json" ? ".jsonl" : ".csv");
        }
        yield Buffer.from(rows.map((row) => `${JSON.stringify(toDirtyRow(table, row))}\n`).join(""));
      }
    }
    yield { name: `${stem}.reasons.jsonl`, bytes: reasons() };

    // Under the destination's names, and without what it does not take, the file loads with no mapping.
    const { columns } = design.targets[index]!;
    const written = columns.filter((column) => column !== null);
    async function* batches(): AsyncIterable<Rows> {
      const spellers = await Promise.all(
        table.columns.map(async ({ type }, at) => columns[at] && speller(type, columns[at].type, job.timeZone)),
      );
      const respell = (row: (string | null)[]): (string | null)[] =>
        spellers.flatMap((spell, at) => (spell ? [row[at] ? spell(row[at]) : (row[at] ?? null)] : []));
      for await (const rows of chunks()) {
        const values = rows.flatMap(({ row }) => (typeof row === "string" ? [] : [respell(row)]));
        yield batchOf(values, written.length);
      }
    }
    if (hasParsed) yield { name: `${stem}.csv`, bytes: engine.encodeCsv(written, batches()) };

    for (const [number, [heading, extension]] of [...headings].entries()) {
      yield {
        name: `unparsed/${stem}${number > 0 ? `-${number + 1}` : ""}${extension}`,
        bytes: records(heading, chunks()),
      };
    }
  }
}

/** Once in a file, a value has lost its type and the job's zone. Harmless on one that is converted already, or is bad. */
async function speller(from: LogicalType, to: LogicalType, timeZone: string): Promise<(text: string) => string> {
  if (from.kind === "instant" && (to.kind === "timestamp" || to.kind === "date"))
    return (text) => text.replace(/\+00$/, "");
  if (from.kind === "boolean" && ["integer", "decimal", "float", "bits"].includes(to.kind)) {
    return (text) => text.replace(/^true$/, "1").replace(/^false$/, "0");
  }
  const zoning = to.kind === "instant" ? await chooseRule({ kind: "text" }, to, timeZone) : undefined;
  return (text) => {
    const zoned = zoning?.convert(text);
    return typeof zoned === "string" ? zoned : text;
  };
}

function isUnparsed({ row, withheld }: LocatedRow): boolean {
  return typeof row === "string" && !withheld;
}

/** A folder's files may order their columns differently, so records go only under their own heading. */
async function* records(heading: string, chunks: AsyncIterable<LocatedRow[]>): AsyncIterable<Buffer> {
  yield Buffer.from(heading);
  for await (const rows of chunks) {
    const own = rows.filter((row) => isUnparsed(row) && (row.heading ?? "") === heading);
    yield Buffer.from(own.map(({ row }) => `${row as string}\n`).join(""));
  }
}

/** A file goes into the table of its own name, so a name changes only where a path could not hold it or two meet. */
function stemsOf(tables: { name: string }[]): string[] {
  const taken = new Set<string>();
  return tables.map(({ name }) => {
    const safe = name.replace(/^\.|[/\\\p{Cc}]/gu, "_");
    let stem = safe;
    for (let number = 2; taken.has(stem.toLowerCase()); number++) stem = `${safe}-${number}`;
    taken.add(stem.toLowerCase());
    return stem;
  });
}
