import { partsOfName } from "../../job/file-names.ts";
import { batchOf, isBatch } from "../../rows/batch.ts";
import type { Range, FileReader, Format } from "../format.ts";
import type { FormatOptions } from "../formats.ts";
import { cutText } from "../cut-text.ts";
import { readWhole } from "../read-whole.ts";
import { guessBoundary } from "./boundary.ts";
import { COMMA } from "./bytes.ts";
import { decode } from "./decode.ts";
import { encodeBatch } from "./encode.ts";
import { readHeader } from "./header.ts";
import { Locator } from "./locate.ts";
import { passPlain } from "./plain.ts";

export function csvFormat({ reading, writing }: FormatOptions): Format {
  const delimiterOf = (name = ""): string | undefined => (partsOfName(name).extension === ".tsv" ? "\t" : undefined);
  const outputDelimiter = writing?.csv?.delimiter ?? delimiterOf(writing?.path) ?? ",";
  return {
    extension: ".csv",
    encodingFor: ({ encodings }) => (outputDelimiter === "," && encodings.includes("csv") ? "csv" : undefined),

    async open(file) {
      const header = await readHeader(file, { delimiter: reading?.csv?.delimiter ?? delimiterOf(file.place) });
      const locator = new Locator(file, header);
      const afterHeader = ({ start, end }: Range): Range => ({ start: Math.max(start, header.end), end });
      const passage: FileReader["passage"] = {
        encoding: "unchecked-csv",
        read: (range, { stepBytes }) => passPlain(file, afterHeader(range), stepBytes),
      };
      const looksPlain = header.delimiter === COMMA && header.columnCount > 1 && !header.hasCarriageReturn;
      return {
        passage: looksPlain ? passage : undefined,
        columns: header.names.map((name) => ({ name, type: { kind: "text" }, nullable: true })),
        typed: false,
        extent: file.size,
        cut: cutText(file.size, (offset) => guessBoundary(file, header, Math.max(offset, header.end))),
        read: (range, reading) => decode(file, header, afterHeader(range), reading),
        lines: { prove: (offset) => locator.lineAt(offset), at: (offsets) => locator.linesAt(offsets) },
        heading: async () => (await readWhole(file, 0, header.end)).toString(),
      };
    },

    async *encode(columns, rows) {
      const delimiter = outputDelimiter.charCodeAt(0);
      yield encodeBatch(batchOf([columns.map(({ name }) => name)], columns.length), delimiter);
      for await (const some of rows) yield isBatch(some) ? encodeBatch(some, delimiter) : some.encoded;
    },
  };
}
