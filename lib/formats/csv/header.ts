import { isUtf8 } from "node:buffer";
import { CsvError, parse, type Info } from "csv-parse/sync";
import { FerrylineError } from "../../contracts/errors.ts";
import type { CsvReading } from "../../job/formats/csv.ts";
import type { InputFile } from "../format.ts";
import { readWhole } from "../read-whole.ts";
import { CR, LF } from "./bytes.ts";
import { scan, type Shape } from "./scan.ts";
import { foreignContent } from "./signatures.ts";

export interface Header extends Shape {
  names: string[];
  /** Where the first record starts. */
  end: number;
  /** The byte by which lines are counted. */
  lineBreak: number;
  /** Whether the start of the file has a CR anywhere. */
  hasCarriageReturn: boolean;
}

interface FirstRecord {
  delimiter: string;
  names: string[];
  length: number;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** The second is read only when the header outruns the first. */
const SAMPLE_BYTES = [16 * 1024, 1024 * 1024];
/** A byte order mark, Excel's `sep=;` line, and blank lines, in Latin-1. */
const PREAMBLE = /^(?:\xef\xbb\xbf)?(?:"?sep=([^"\r\n\x80-\xff])"?[,;\t|]*[\r\n])?(?:[ \t\r\n]*[\r\n])?/i;
const TITLE_HINT = "If that line is a title, remove it";

export async function readHeader(file: InputFile, options: CsvReading): Promise<Header> {
  const refuse = (cause: string): never => {
    throw new FerrylineError("refused", `Cannot read ${file.place} as CSV: ${cause}.`);
  };

  for (const sampleBytes of SAMPLE_BYTES) {
    const sample = await readWhole(file, 0, Math.min(sampleBytes, file.size));
    const isWhole = sample.length === file.size;
    const text = sample.toString("latin1");
    const foreign = foreignContent(text.slice(0, 256));
    if (foreign) refuse(foreign);

    const [{ length: start }, declared] = PREAMBLE.exec(text)!;
    if (isWhole && /^[ \t]*$/.test(text.slice(start)))
      refuse("it is empty, with no header. Add a line of column names");
    const chosen = options.delimiter ?? declared;
    const candidates = chosen ? [chosen] : DELIMITERS;
    const readings = readingsOf(sample.subarray(start), candidates);
    if (readings.length === 0 || (!isWhole && readings.some(({ length }) => start + length === sample.length)))
      continue;
    if (readings.length > 1) {
      const found = readings.map(({ delimiter }) => JSON.stringify(delimiter)).join(" and ");
      refuse(`its header holds ${found}, so the delimiter is unclear. Set csv.delimiter`);
    }

    const { delimiter, names, length } = readings[0]!;
    const end = start + length;
    if (!isUtf8(sample.subarray(start, end))) refuse("its header is not valid UTF-8. Save the file as UTF-8");
    const fault = titleFault(readings[0]!, sample.subarray(end), isWhole, candidates) ?? namesFault(names);
    if (fault) refuse(fault);
    const lineBreak = sample[end - 1] === CR ? CR : LF;
    return {
      names,
      columnCount: names.length,
      delimiter: delimiter.charCodeAt(0),
      end,
      lineBreak,
      hasCarriageReturn: sample.includes(CR),
    };
  }
  return refuse("its header has a quote that is never closed, or is longer than 1 MB. Repair the first line");
}

/** The first record under each delimiter that divides it; failing that, as one column. */
function readingsOf(bytes: Buffer, delimiters: string[]): FirstRecord[] {
  const present = delimiters.filter((delimiter, index) => index === 0 || bytes.includes(delimiter));
  // Strict quoting goes first, so that a delimiter inside quotes does not count.
  for (const relaxQuotes of [false, true]) {
    const readings = present.flatMap((delimiter) => firstRecord(bytes, delimiter, relaxQuotes) ?? []);
    const divided = readings.filter(({ names }) => names.length > 1);
    if (divided.length > 0) return divided;
    if (readings.length > 0) return readings.slice(0, 1);
  }
  return [];
}

function firstRecord(bytes: Buffer, delimiter: string, relaxQuotes: boolean): FirstRecord | undefined {
  try {
    const options = { delimiter, relax_quotes: relaxQuotes, record_delimiter: ["\r\n", "\n", "\r"], trim: true };
    const [first] = parse(bytes, { ...options, to: 1, info: true }) as unknown as { record: string[]; info: Info }[];
    return first && { delimiter, names: first.record.map((name) => name.trim()), length: first.info.bytes };
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}

/** A first line is not the header of lines that agree with each other on more fields than it has. */
function titleFault(header: FirstRecord, below: Buffer, isWhole: boolean, candidates: string[]): string | undefined {
  const columnCount = header.names.length;
  for (const delimiter of new Set([header.delimiter, ...candidates])) {
    const isOwn = delimiter === header.delimiter;
    const shape = { delimiter: delimiter.charCodeAt(0), columnCount: isOwn ? columnCount : 1 };
    const { rowStarts, badRecords } = scan([below], shape, isWhole);
    // In one column a blank line is a row, but it is no evidence.
    const agreeing = rowStarts.filter((start) => below[start] !== LF && below[start] !== CR).length;
    // Lines that differ will be rejected one by one. Only a single column could take them all without a word.
    if (agreeing > 0 && isOwn && columnCount > 1) return undefined;
    const fieldCount = badRecords[badRecords.length >> 1]?.fieldCount ?? 0;
    const wider = badRecords.filter((record) => record.fieldCount === fieldCount && fieldCount > columnCount).length;
    if (wider >= 2 && 2 * wider >= agreeing + badRecords.length) {
      const cause = `the lines below its first have ${fieldCount} fields between ${JSON.stringify(delimiter)}`;
      const fix = isOwn ? "otherwise name every column in it" : "if it is the header, set csv.delimiter";
      return `${cause}, but the first has ${columnCount}. ${TITLE_HINT}; ${fix}`;
    }
  }
  return undefined;
}

function namesFault(names: string[]): string | undefined {
  const unnamed = names.indexOf("");
  if (unnamed >= 0) return `column ${unnamed + 1} of its header has no name. ${TITLE_HINT}; otherwise name the column`;
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) return `its header names the column ${JSON.stringify(name)} twice. Rename one`;
    seen.add(name);
  }
  return undefined;
}
