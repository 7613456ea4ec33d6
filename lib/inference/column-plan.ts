import type { Column, LogicalType } from "../contracts/schema.ts";
import type { InferredColumn, Profile, Untyped } from "../contracts/untyped.ts";
import { boundsOf } from "./profile.ts";
import { settle } from "./settle.ts";
import * as is from "./traits.ts";

/** How the text of one untyped column becomes the values of its target. */
export interface ColumnPlan {
  untyped: Untyped;
  /** The plan holds while the values stay within these. */
  bounds?: Profile;
  spelling?: "number" | "date" | "boolean" | "pattern";
  emptyIsNull: boolean;
  /** Set where the text is then known to be canonical for this type. */
  type?: LogicalType;
}

const SPELLINGS: Partial<Record<LogicalType["kind"], "number" | "date">> = {
  integer: "number",
  decimal: "number",
  float: "number",
  date: "date",
  timestamp: "date",
  instant: "date",
};
const HOLD_EMPTY_TEXT: LogicalType["kind"][] = ["text", "enum", "binary", "bits", "native"];
const NUMBER_FORMS = is.POINT | is.COMMA | is.POINT_OR_GROUP | is.COMMA_OR_GROUP;
const DATE_FORMS = is.DAY_FIRST | is.MONTH_FIRST | is.EITHER_ORDER | is.DATE_SEPARATORS;

/** `inferred` is set where the target is new. Undefined for a column whose text is left alone. */
export function planColumn(
  from: Column,
  to: Column | null,
  inferred: InferredColumn | undefined,
): ColumnPlan | undefined {
  const { untyped } = from;
  if (!untyped || !to) return undefined;
  const { kind } = (inferred ?? to).type;
  if (HOLD_EMPTY_TEXT.includes(kind))
    return inferred?.bounds && { untyped, bounds: inferred.bounds, emptyIsNull: false };
  const { profile, notation, whole } = untyped;
  const plan = { untyped, emptyIsNull: notation.emptyIsNull ?? false };
  if (notation.datePattern) return { ...plan, spelling: "pattern" };

  const settled = settle(untyped);
  const spelling = SPELLINGS[kind];
  const needsSpelling = is.SPELT | (spelling === "number" && settled.pointOrGroup !== "point" ? is.POINT_OR_GROUP : 0);
  if (inferred) {
    const { bounds } = inferred;
    // The conversion from text writes an exponent out, and passes other numbers on their bytes.
    const type = bounds!.traits & is.EXPONENT ? undefined : inferred.type;
    return {
      ...plan,
      type,
      bounds,
      spelling: bounds!.traits & (needsSpelling | is.STANDARD) ? (spelling ?? "boolean") : undefined,
    };
  }
  if (!spelling) return plan;
  if (spelling === "number" ? notation.decimal : notation.dateOrder) return { ...plan, spelling };

  // A value that is none of this column's kind is only dirty. One that would change how others are read is more.
  const spells = (profile.traits & needsSpelling) !== 0;
  const forms = spelling === "number" ? NUMBER_FORMS : DATE_FORMS;
  const unforeseen = ((settled.open | settled.contrary) & forms) | (spells ? 0 : needsSpelling);
  const bounds = boundsOf((is.EVERY_TRAIT & ~unforeseen) | (whole ? profile.traits : 0));
  return { ...plan, bounds, spelling: spells ? spelling : undefined };
}
