import type { Format } from "../format.ts";
import type { FormatOptions } from "../formats.ts";
import { defaultDelimiter } from "./read-back.ts";

export function csvFormat({ reading, writing }: FormatOptions): Format {
  const { delimiter = defaultDelimiter(writing?.path ?? ""), ...rest } = writing?.csv ?? {};
  const { lineSeparator = "\n", quoting = "minimal", nullText = "", encoding = "utf-8", escapeFormulas } = rest;
  const isUsual =
    lineSeparator === "\n" && quoting === "minimal" && nullText === "" && /^utf-?8$/i.test(encoding) && !escapeFormulas;
  return {
    extension: ".csv",
    encodingFor: ({ encodings }) => (isUsual && delimiter === "," && encodings.includes("csv") ? "csv" : undefined),
    open: async (file) => (await import("./reader.ts")).openCsv(file, reading?.csv ?? {}),
    async *encode(columns, rows, { reject }) {
      yield* (await import("./write.ts")).writeCsv(columns, rows, { ...rest, delimiter, isUsual }, reject);
    },
  };
}
