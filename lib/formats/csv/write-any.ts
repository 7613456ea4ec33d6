// The options that the byte-level encoder does not have.
import type { Batch, Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { CsvWriting } from "../../job/formats/csv.ts";
import { rejectOf, rowValues } from "../../rows/batch.ts";
import type { Misfit } from "../../rows/rule.ts";
import type { TextEncoder } from "../recode.ts";

/** What Excel, Calc and Sheets run, even after white space. */
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const NEVER_FORMULAS = ["integer", "decimal", "float", "duration"];

export type Writer = (batch: Batch) => { bytes: Buffer; rejects: Reject[] };

export function writerOfAny(
  columns: Column[],
  options: CsvWriting & { delimiter: string },
  encoder: TextEncoder,
): Writer {
  const { delimiter, lineSeparator = "\n", quoting = "minimal", nullText = "", encoding } = options;
  const marks = [delimiter, lineSeparator, "\r", "\n"];
  // The end of a field and the start of the mark after it may also spell a mark.
  const holdsMark = (text: string): boolean =>
    marks.some((mark) =>
      mark.length === 1
        ? text.includes(mark)
        : [delimiter, lineSeparator].some((next) => (text + next + mark).indexOf(mark) < text.length),
    );
  const unquotable = {
    problem:
      "cannot be told from a separator or from NULL without quotes. Change csv.quoting, csv.delimiter or csv.nullText",
  };
  const unencodable = { problem: `has a character that ${encoding} lacks. Choose another csv.encoding` };

  const field = (value: string | null, { type }: Column): string | Misfit => {
    if (value === null) return nullText;
    const isFormula =
      options.escapeFormulas && !NEVER_FORMULAS.includes(type.kind) && FORMULA.test(value) && !NUMBER.test(value);
    const text = isFormula ? `'${value}` : value;
    const isAmbiguous = text === nullText || holdsMark(text);
    if (quoting === "none") return isAmbiguous ? unquotable : text;
    // Alone on a line, `\.` is PostgreSQL's end-of-data mark.
    const needsQuotes =
      quoting === "all" || isAmbiguous || text === "" || text.includes('"') || (text === "\\." && columns.length === 1);
    return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text;
  };

  return (batch) => {
    const rows = Array.from({ length: batch.rowCount }, (_, row) =>
      rowValues(batch, row).map((value, at) => field(value, columns[at]!)),
    );
    const encode = (some: typeof rows): Buffer | undefined =>
      some.some((fields) => fields.some((each) => typeof each !== "string"))
        ? undefined
        : encoder.encode(some.map((fields) => (fields as string[]).join(delimiter) + lineSeparator).join(""));
    const all = encode(rows);
    if (all) return { bytes: all, rejects: [] };

    const rejects: Reject[] = [];
    const lines = rows.flatMap((fields, row) => {
      const line = encode([fields]);
      if (line) return line;
      const at = Math.max(
        fields.findIndex((each) => typeof each !== "string" || !encoder.encode(each)),
        0,
      );
      const { problem } = typeof fields[at] === "string" ? unencodable : fields[at]!;
      rejects.push(rejectOf(batch, row, `the value ${problem}`, columns[at]!.name));
      return [];
    });
    return { bytes: Buffer.concat(lines), rejects };
  };
}
