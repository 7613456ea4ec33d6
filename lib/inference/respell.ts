import type { Untyped } from "../contracts/untyped.ts";
import type { Misfit } from "../rows/rule.ts";
import { readDate } from "./date-spellings.ts";
import { readNumber } from "./number-spellings.ts";
import { SET_DATE_ORDER, SET_DECIMAL, settle } from "./settle.ts";
import { COMMA_OR_GROUP, EITHER_ORDER, POINT_OR_GROUP } from "./traits.ts";

/** Gives canonical text. What it cannot read at all, it leaves for the conversion to judge. */
export type Speller = (text: string) => string | Misfit;

export function numberSpeller(untyped: Untyped): Speller {
  const { pointOrGroup, commaOrGroup } = settle(untyped);
  const { decimal } = untyped.notation;
  const unlikeTheJob = { problem: `is not a number with "${decimal}" as its decimal mark, which the job names` };
  const ambiguous = { problem: `could have thousands or a fraction, and ${silence(untyped)}; ${SET_DECIMAL}` };
  return (text) => {
    const number = readNumber(text.trim());
    if (!number) return decimal === "," && text.includes(".") ? unlikeTheJob : text;
    if (decimal) return (decimal === "." ? number.point : number.comma) ?? unlikeTheJob;
    if (!(number.traits & (POINT_OR_GROUP | COMMA_OR_GROUP))) return number.point ?? number.comma!;
    const mark = number.traits & POINT_OR_GROUP ? pointOrGroup : commaOrGroup;
    return mark ? number[mark]! : ambiguous;
  };
}

export function dateSpeller(untyped: Untyped): Speller {
  const { order } = settle(untyped);
  const { dateOrder } = untyped.notation;
  const ambiguous = { problem: `could be day first or month first, and ${silence(untyped)}; ${SET_DATE_ORDER}` };
  return (text) => {
    const date = readDate(text.trim());
    if (!date) return text;
    if (dateOrder) return date[order!] ?? { problem: `is not a ${dateOrder} date, which the job asks for` };
    if (!(date.traits & EITHER_ORDER)) return date.dayFirst ?? date.monthFirst!;
    return order ? date[order]! : ambiguous;
  };
}

function silence({ whole }: Untyped): string {
  return whole
    ? "the column's other values do not settle which"
    : "the first rows do not settle which, though a run reads on to see";
}
