import * as z from "zod/mini";
import {
  anyText,
  choice,
  defaulted,
  described,
  flag,
  mustBe,
  optional,
  plainText,
  section,
  template,
  wholeNumber,
} from "./options.ts";
import { BUILT_IN_RULES } from "./sensitive-rules.ts";

/** With 64 bits, two of a million values collide once in 37 million jobs. Each digit less makes that 16 times likelier. */
const SHORTEST_HASH = 16;
const FULL_HASH = 64;
const MOST_KEPT = 10_000;

const names = z.array(plainText, mustBe("a list of names, such as [id, name]"));

export const maskSchema = section({
  keepStart: defaulted(wholeNumber(0, MOST_KEPT), 0, "How many characters stay at the start."),
  keepEnd: defaulted(wholeNumber(0, MOST_KEPT), 0, "How many characters stay at the end."),
  character: defaulted(
    anyText.check(z.refine((text) => /^[^\p{Cc}\p{Cs}]$/u.test(text), "must be one visible character.")),
    "*",
    "What stands for each of the others.",
  ),
});

const wholeCharacters = anyText.check(z.refine((text) => !/\p{Cs}/u.test(text), "must not hold half a character."));

const replaceSchema = section({
  old: described(wholeCharacters.check(z.minLength(1, "must not be empty.")), "Literal text, not a pattern."),
  new: described(wholeCharacters, 'What takes its place. `""` removes it.'),
});

const hashSchema = section({
  key: optional(anyText, "`${env:NAME}`: the environment variable that holds the key."),
  secret: optional(plainText, "The name or ARN of a Secrets Manager secret that holds the key."),
  length: defaulted(
    z
      .int(
        mustBe(
          `a whole number from ${SHORTEST_HASH} to ${FULL_HASH}. With fewer digits, different values would collide`,
        ),
      )
      .check(z.gte(SHORTEST_HASH), z.lte(FULL_HASH)),
    FULL_HASH,
    "How many hexadecimal digits are kept.",
  ),
});

const converterSchema = z.union(
  [
    choice(["trim", "reverse", "removeLineBreaks", "mask"]),
    section({
      mask: optional(maskSchema, "Hides characters. A value that is too short to keep both ends is hidden whole."),
      replace: optional(replaceSchema, "Replaces every occurrence of a text."),
      hash: optional(hashSchema, "HMAC-SHA-256 in hexadecimal, so that equal values stay equal."),
      expression: optional(template, "Computes the field from `value` and `row`."),
    }),
  ],
  mustBe(
    "trim, reverse, removeLineBreaks, mask, or one of { mask: … }, { replace: … }, { hash: … }, { expression: … }",
  ),
);

const A_CONSTANT = mustBe("text, a whole number, true, false or null. Put a number in quotes to keep its digits");

const fieldSchema = section({
  from: optional(plainText, "A source column."),
  value: optional(
    z.union([z.string(), z.int(A_CONSTANT), z.boolean(), z.null()], A_CONSTANT),
    "A constant, in which variables, macros and `${tableName}` expand.",
  ),
  sql: optional(template, "SQL that a database source computes, such as `now() as loaded_at`."),
  origin: optional(choice(["database", "table", "link", "file"]), "The name of what the row came from."),
  to: optional(plainText, "The destination's name for the field. The default is the source column's."),
  convert: defaulted(
    z.array(converterSchema, mustBe("a list of converters, such as [trim, mask]")),
    [],
    "Converters, applied in order.",
  ),
});

const exclusionSchema = z.union(
  [
    plainText,
    section({
      from: described(plainText, "The source column that is left out."),
      to: fieldSchema.shape.to,
      convert: fieldSchema.shape.convert,
    }),
  ],
  mustBe("a column's name, or a field such as { from, convert }"),
);

export const mappingSchema = section({
  by: defaulted(choice(["name", "position"]), "name", "How fields find the columns of an existing table."),
  case: optional(choice(["keep", "lower", "upper"]), "The letter case of the column names that no field renames."),
  fields: defaulted(
    z.union(
      [plainText, z.array(z.union([plainText, fieldSchema], mustBe("reader=writer, or options such as { from, to }")))],
      mustBe("a list of fields, or text with one reader=writer on each line"),
    ),
    [],
    "Laid over the automatic mapping. Each is `reader=writer`, or one of `from`, `value`, `sql` and `origin` with `to` and `convert`.",
  ),
  exclude: defaulted(
    z.array(exclusionSchema, mustBe("a list of names, such as [id, name]")),
    [],
    "Source columns that are left out. A field that is moved here keeps its `to` and `convert` for its return.",
  ),
  order: defaulted(names, [], "Destination names that come first, in this order."),
  unlisted: defaulted(
    choice(["keep", "exclude", "refuse"]),
    "keep",
    "Whether a source column that the mapping does not name is copied, is left out, or stops the run.",
  ),
});

const ruleSchema = section({
  name: described(plainText, "What a hit is called."),
  pattern: described(anyText, "A JavaScript regular expression, which may match anywhere in a value."),
});

export const sensitiveSchema = section({
  scan: defaulted(
    choice(["sample", "all"]),
    "sample",
    "`sample`: a run looks at about 1,000 rows of each table before it writes. `all`: it looks at every row.",
  ),
  builtIn: defaulted(
    z.union([flag, z.array(choice(BUILT_IN_RULES))], mustBe("true, false or a list of built-in rules")),
    true,
    `All the built-in rules, none, or some of ${BUILT_IN_RULES.map((name) => `\`${name}\``).join(", ")}.`,
  ),
  rules: defaulted(
    z.array(ruleSchema, mustBe("a list of { name, pattern }")),
    [],
    "Rules of your own, each `{ name, pattern }`.",
  ),
  allow: defaulted(names, [], "Destination fields that may hold such values."),
});

export type ParsedField = z.output<typeof fieldSchema>;
export type ParsedConverter = z.output<typeof converterSchema>;
