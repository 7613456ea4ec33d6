import { FerrylineError } from "../../contracts/errors.ts";
import type { WarehouseSyntax } from "../warehouse/warehouse.ts";

const QUOTED = /--[^\n\r]*|\/\*[^]*?(?:\*\/|$)|(?:(?<!\w)[rR])?(?:'(?:[^'\\]|\\[^])*'?|"(?:[^"\\]|\\[^])*"?)|`[^`]*`?/y;

/** Two quotes in a row would end one string and begin another, and the server would fill in a `${…}` of its own. */
function inString(value: string): string {
  return value.replace(
    /['"\\$;\p{Cc}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const syntax: WarehouseSyntax = {
  name(name) {
    if (name.includes("${")) {
      throw new FerrylineError("refused", `Hive would take the name ${name} for a variable. Rename it.`);
    }
    return `\`${name.replaceAll("`", "``")}\``;
  },
  text: (value) => `'${inString(value)}'`,
  textType: "STRING",
  inString,
  quotedAt(sql, at) {
    QUOTED.lastIndex = at;
    return QUOTED.exec(sql)?.[0];
  },
  backslashEscapes: (opening) => opening.startsWith("'") || undefined,
};
