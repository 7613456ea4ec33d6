import * as z from "zod/mini";
import { anyText, choice, flag, mustBe, optional, section, wholeNumber } from "../options.ts";
import { textReading } from "./text.ts";

export const jsonReading = section({
  layout: optional(
    choice(["lines", "documents", "array"]),
    "One object a line, objects that may span lines, or an array of objects. By default the file's start shows which.",
  ),
  node: optional(
    z.union(
      [anyText.check(z.minLength(1)), z.array(anyText).check(z.minLength(1))],
      mustBe("a path such as data.list, or a list of its keys"),
    ),
    "The path to the array of records inside each document, such as `hits.hits`. Give a list of keys if one holds a dot.",
  ),
  flatten: optional(
    z.union([flag, z.array(anyText)], mustBe("true, false, or a list of paths such as [address, user.name]")),
    "Makes columns such as `address.city` of all nested objects, or of those listed. By default each is one JSON column.",
  ),
  flattenSeparator: optional(
    anyText.check(z.minLength(1)),
    "What joins the keys in such a column's name. The default is a dot.",
  ),
  nulls: optional(
    choice(["json", "sql"]),
    "What `null` becomes in a JSON column. By default it is JSON's null, and only a missing key is NULL.",
  ),
  duplicateKeys: optional(
    choice(["dirty", "last"]),
    "A record that repeats a key is dirty by default. `last` keeps the last value.",
  ),
  maxDepth: optional(wholeNumber(1, 10_000), "How deep objects and arrays may nest. The default is 256."),
  maxKeys: optional(wholeNumber(1, 20_000), "How many different keys a file's records may have. The default is 2000."),
  ...textReading,
}).check(
  z.refine(
    ({ node, layout }) => node === undefined || layout === undefined,
    "has a node, which takes the place of layout. Remove layout.",
  ),
);

export const jsonWriting = section({
  omitNulls: optional(
    flag,
    "Leaves out the key of every NULL. By default only that of a JSON or array column is left out.",
  ),
});

export type JsonReading = z.output<typeof jsonReading>;
export type JsonWriting = z.output<typeof jsonWriting>;
