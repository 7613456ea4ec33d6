import * as z from "zod/mini";
import { anyText, optional, section } from "../options.ts";

const delimiter = optional(
  anyText.check(
    z.refine(
      (text) => /^\p{ASCII}$/u.test(text) && !'"\r\n\0'.includes(text),
      'must be one ASCII character other than a quote or a line break. Write a tab as "\\t", in double quotes.',
    ),
  ),
  "One ASCII character. The default is a tab for `.tsv`; otherwise a comma when writing, and what the header shows when reading.",
);

export const csvReading = section({ delimiter });
export const csvWriting = section({ delimiter });

export type CsvReading = z.output<typeof csvReading>;
export type CsvWriting = z.output<typeof csvWriting>;
