// Some older character sets store bytes that stand for no Unicode character. The server sends "?" for them, with no warning.
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";

const WHOLE_IN_UNICODE = /^(utf|ucs2|latin1|binary)/;
/** A table has at most 4,096 columns. */
const PLACE_DIGITS = 4;
const NULL_MARK = 0xfb;

export interface LostCharacters {
  /** To be selected last. It is NULL, or the place of a column that gains a question mark on its way. */
  expression: string;
  /** `end` is where a row's packet ends. */
  errorIn(packet: Buffer, end: number): Error | undefined;
}

/** Undefined when every column's character set converts whole. */
export function watchForLostCharacters(columns: Column[], expressions: string[]): LostCharacters | undefined {
  const questionMarks = (text: string): string => `CHAR_LENGTH(${text}) - CHAR_LENGTH(REPLACE(${text}, '?', ''))`;
  const cases = columns.flatMap(({ native }, place) => {
    if (!native?.collation || WHOLE_IN_UNICODE.test(native.collation)) return [];
    const stored = expressions[place]!;
    const gains = `${questionMarks(`CONVERT(${stored} USING utf8mb4)`)} > ${questionMarks(stored)}`;
    return `WHEN ${gains} THEN '${String(place).padStart(PLACE_DIGITS, "0")}'`;
  });
  if (cases.length === 0) return undefined;
  return {
    expression: `CASE ${cases.join(" ")} END`,
    errorIn(packet, end) {
      if (packet[end - 1] === NULL_MARK) return undefined;
      const { name, native } = columns[Number(packet.toString("latin1", end - PLACE_DIGITS, end))]!;
      const characterSet = native!.collation!.split("_")[0]!;
      return new FerrylineError(
        "data",
        `The column ${name} holds bytes that are no character in ${characterSet}, and would arrive as "?". ` +
          "Correct them, leave their rows out with where, or cast the column to binary in a query.",
      );
    },
  };
}
