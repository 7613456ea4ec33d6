import type { Untyped } from "../contracts/untyped.ts";
import * as is from "./traits.ts";

/** How a column's ambiguous values are read. What is undefined, neither the job nor the other values tell. */
export interface Settlement {
  /** The decimal mark under which `1.234` is read, and `1,234`. */
  pointOrGroup?: "point" | "comma";
  commaOrGroup?: "point" | "comma";
  order?: "dayFirst" | "monthFirst";
  /** The traits of the values that stay ambiguous. */
  open: number;
  /** The traits of values that would unsettle any of this. */
  contrary: number;
}

export function settle({ profile: { traits }, notation }: Untyped): Settlement {
  const evidence = notation.mixed ? 0 : traits & (is.POINT | is.COMMA);
  const stated = notation.decimal && (notation.decimal === "." ? "point" : "comma");
  // With commas between the fields, one `1,5` is too little to turn every `1.234` into thousands.
  const shown =
    evidence === is.POINT ? "point" : evidence === is.COMMA && notation.comma !== "unlikely" ? "comma" : undefined;
  const commaOrGroup = stated ?? shown;
  const isUndisputed = notation.comma !== "likely" && !(traits & is.COMMA);
  const pointOrGroup = commaOrGroup ?? (isUndisputed ? "point" : undefined);

  // `04/25/2024` says nothing of `03.04.2024`, which someone else wrote.
  const separators = traits & is.DATE_SEPARATORS;
  const orders = separators & (separators - 1) ? 0 : traits & (is.DAY_FIRST | is.MONTH_FIRST);
  const statedOrder = notation.dateOrder && (notation.dateOrder === "day-first" ? "dayFirst" : "monthFirst");
  const order =
    statedOrder ?? (orders === is.DAY_FIRST ? "dayFirst" : orders === is.MONTH_FIRST ? "monthFirst" : undefined);

  return {
    pointOrGroup,
    commaOrGroup,
    order,
    open:
      (pointOrGroup ? 0 : is.POINT_OR_GROUP) | (commaOrGroup ? 0 : is.COMMA_OR_GROUP) | (order ? 0 : is.EITHER_ORDER),
    contrary:
      (pointOrGroup ? (pointOrGroup === "point" ? is.COMMA : is.POINT) : 0) |
      (order ? (order === "dayFirst" ? is.MONTH_FIRST : is.DAY_FIRST) : 0) |
      (order && !statedOrder ? is.DATE_SEPARATORS & ~separators : 0),
  };
}

export const SET_DECIMAL = 'set the source format\'s decimal option, such as csv.decimal, to "." or ","';
export const SET_DATE_ORDER =
  "set the source format's dateOrder option, such as csv.dateOrder, to day-first or month-first";
