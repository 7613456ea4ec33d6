import * as z from "zod/mini";
import { among, anyText, choice, optional, section } from "./options.ts";

export const PLANNED_FORMATS = ["binary", "json", "parquet", "orc", "hudi"];
export const fileOptions = {
  format: optional(
    choice(["csv"], among(...PLANNED_FORMATS)),
    "Needed when a file's name suggests another format, and between two file stores unless a name ends in `.csv` or `.tsv`.",
    "files",
  ),
  csv: optional(
    section({
      delimiter: optional(
        anyText.check(
          z.refine(
            (text) => /^\p{ASCII}$/u.test(text) && !'"\r\n\0'.includes(text),
            'must be one ASCII character other than a quote or a line break. Write a tab as "\\t", in double quotes.',
          ),
        ),
        "One ASCII character. The default is a tab for `.tsv`; otherwise a comma when writing, and what the header shows when reading.",
      ),
    }),
    "Options of the CSV format.",
    "files",
  ),
};
