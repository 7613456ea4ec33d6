// Options that the text formats share. Each spreads them into its own section.
import * as z from "zod/mini";
import { anyText, choice, flag, mustBe, optional, plainText, size, wholeNumber } from "../options.ts";
import { bytesOf } from "../size.ts";

/** A batch addresses its bytes with 32 bits, and may hold a record twice. */
const LARGEST_RECORD_LIMIT = 512 * 1024 * 1024;

export const textReading = {
  encoding: optional(
    plainText,
    "Such as `gbk`, `windows-1252` or `utf-16le`. The default is UTF-8, or what a byte order mark says.",
  ),
  maxRecordSize: optional(
    size.check(z.refine((written) => bytesOf(written) <= LARGEST_RECORD_LIMIT, "must be at most 512MB.")),
    "A longer record fails the run. The default is 64MB.",
  ),
  inferTypes: optional(
    flag,
    "`false` gives a new table text columns only. By default it gets types that lose nothing.",
  ),
  decimal: optional(choice([".", ","]), "The decimal mark. By default each column's values must show it."),
  dateOrder: optional(
    choice(["day-first", "month-first"]),
    "How `01/02/2024` is read. By default each column's values must show it.",
  ),
  dateFormats: optional(
    z.record(anyText, plainText, mustBe("a set of columns and patterns, such as { born: dd.MM.yyyy }")),
    "The pattern of a column's dates or times, such as `{ born: dd.MM.yyyy }`.",
  ),
  firstYear: optional(
    wholeNumber(1, 9900),
    "The earliest year that `yy` in `dateFormats` stands for: with 1950, `49` is 2049 and `50` is 1950.",
  ),
};

export type TextReading = z.output<z.ZodMiniObject<typeof textReading>>;
