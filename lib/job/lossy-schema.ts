import * as z from "zod/mini";
import { mustBe, optional, plainText, section } from "./options.ts";

const columns = z.union(
  [z.boolean(), z.array(plainText).check(z.minLength(1))],
  mustBe("true for every column, or a list such as [price, orders.total]"),
);

export const lossySchema = section({
  zeroDatesToNull: optional(columns, "`0000-00-00` becomes NULL. A date that is only partly zero stays as it is."),
  stripNul: optional(columns, "NUL characters are taken out of text and JSON."),
  emptyToNull: optional(columns, "Empty text and binary values become NULL, in columns that cannot keep them."),
  round: optional(columns, "Numbers and fractions of a second are rounded to what their column holds."),
  truncate: optional(columns, "Text and binary values are cut to their column's length."),
});
