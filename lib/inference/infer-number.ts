import type { LogicalType } from "../contracts/schema.ts";
import type { Profile, Untyped } from "../contracts/untyped.ts";
import { addScale } from "./classify.ts";
import type { Settlement } from "./settle.ts";
import * as is from "./traits.ts";

/** A type, and the values that it holds without loss. */
export interface Guess {
  type: LogicalType;
  bounds: Profile;
}

/** What fits in 64 and in 128 bits. */
const PRECISIONS = [18, 38];
/** Left for later rows, so that a larger sum seldom breaks the guess. */
const SPARE_DIGITS = 3;
const FLOAT_SCALE = 10;
/** As in MySQL. */
const LARGEST_SCALE = 30;
const AMBIGUOUS = [is.POINT_OR_GROUP, is.COMMA_OR_GROUP];

/** For a column of numbers that are all settled. Otherwise the reason why it stays text. */
export function inferNumber({ profile, notation }: Untyped, settled: Settlement, keepsScale: boolean): Guess | string {
  const seen = { ...profile };
  const scaleOf = (trait: number): number =>
    (trait === is.POINT_OR_GROUP ? settled.pointOrGroup === "point" : settled.commaOrGroup === "comma") ? 3 : 0;
  for (const trait of AMBIGUOUS) if (seen.traits & trait) addScale(seen, 6, scaleOf(trait));

  const { traits, digits, leastScale, mostScale } = seen;
  if (traits & is.COMMA && settled.commaOrGroup !== "comma") return "some of its numbers have a decimal comma";
  if (traits & is.EXPONENT && !(traits & is.POINT)) return "some of its values have an exponent, and may be codes";
  // Telephone numbers and IP addresses are grouped too.
  if (traits & is.GROUPED && mostScale === 0 && !notation.decimal) return "its digits are grouped";

  const ruledOut = settled.open | settled.contrary | (settled.commaOrGroup === "comma" ? 0 : is.COMMA);
  const guess = (type: LogicalType, also: number, sizes: Omit<Profile, "traits">): Guess => {
    const unfit = AMBIGUOUS.filter(
      (trait) => scaleOf(trait) < sizes.leastScale || scaleOf(trait) > sizes.mostScale || sizes.digits < 6,
    );
    const allowed = (traits | also | is.POINT | is.POINT_OR_GROUP) & ~ruledOut;
    return { type, bounds: { ...sizes, traits: unfit.reduce((left, trait) => left & ~trait, allowed) | traits } };
  };
  const zeros = is.POINT_ZERO | is.TRAILING_ZERO;
  // Printed floats have fractions of all lengths, and a later one will be longer or have an exponent.
  const areFloats = leastScale < mostScale && mostScale >= FLOAT_SCALE && (traits & is.POINT) !== 0;
  const unbounded = is.WIDE | (areFloats ? is.EXPONENT : 0);
  if (mostScale === 0 && !(traits & (is.WIDE | is.EXPONENT))) {
    return guess({ kind: "integer", bits: 64 }, 0, { digits: is.MOST_DIGITS, leastScale: 0, mostScale: 0 });
  }
  if (keepsScale) {
    return guess({ kind: "decimal" }, unbounded | zeros, {
      digits: is.MOST_DIGITS,
      leastScale: 0,
      mostScale: is.MOST_DIGITS,
    });
  }

  const widest = PRECISIONS.at(-1)!;
  if (digits + mostScale > widest || mostScale > LARGEST_SCALE)
    return "its numbers have more digits than a decimal holds";
  const scale = areFloats ? Math.max(mostScale, Math.min(widest - digits - SPARE_DIGITS, LARGEST_SCALE)) : mostScale;
  const precision = PRECISIONS.find((most) => digits + scale + SPARE_DIGITS <= most) ?? widest;
  // One scale for the column loses nothing while no number can be written in two ways, as 1.1 and 1.10 are.
  const isFixed = leastScale === mostScale;
  const hasPointZero = (traits & is.POINT_ZERO) !== 0;
  if (!isFixed && (traits & is.TRAILING_ZERO || (hasPointZero && leastScale === 0))) {
    return "its numbers differ in their trailing zeros, which the destination would not keep";
  }
  const sizes = { digits: precision - scale, leastScale: isFixed ? scale : Number(hasPointZero), mostScale: scale };
  return guess({ kind: "decimal", precision, scale }, unbounded | (isFixed ? zeros : 0), sizes);
}
