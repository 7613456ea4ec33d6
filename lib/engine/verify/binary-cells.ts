// Cells in PostgreSQL's binary form are hashed as they are. Only the few that a report shows are turned into text.
import type { LogicalType } from "../../contracts/schema.ts";
import { shortestText } from "../../rows/floats.ts";
import { withoutTrailing } from "../../rows/rule.ts";

const MILLISECONDS_A_DAY = 86_400_000;
const EPOCH = Date.UTC(2000, 0, 1);
const NUMERIC_SPECIALS: Record<number, string> = { 0xc000: "NaN", 0xd000: "Infinity", 0xf000: "-Infinity" };

type Printer = (cell: Buffer) => string;

const PRINTERS: Partial<Record<LogicalType["kind"], Printer>> = {
  text: (cell) => cell.toString(),
  binary: (cell) => `\\x${cell.toString("hex")}`,
  boolean: (cell) => String(cell[0] === 1),
  integer: (cell) => String(cell.length === 8 ? cell.readBigInt64BE() : cell.readIntBE(0, cell.length)),
  uuid: (cell) => cell.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  float(cell) {
    const value = cell.length === 8 ? cell.readDoubleBE() : cell.readFloatBE();
    return Number.isFinite(value) ? shortestText(value, cell.length === 8 ? 64 : 32) : String(value);
  },
  decimal: printNumeric,
  date: (cell) => infinity(cell) ?? printMoment(BigInt(cell.readInt32BE()) * BigInt(MILLISECONDS_A_DAY * 1000)),
  timestamp: (cell) => infinity(cell) ?? printMoment(cell.readBigInt64BE(), ""),
  instant: (cell) => infinity(cell) ?? printMoment(cell.readBigInt64BE(), "+00"),
};

/** Whether equal values of the type have equal bytes, or are floats. A decimal with no scale keeps trailing zeros. */
export function isComparableAsBinary(type: LogicalType): boolean {
  return type.kind in PRINTERS && (type.kind !== "decimal" || type.precision !== undefined);
}

export function printBinary(type: LogicalType, cell: Buffer): string {
  return PRINTERS[type.kind]!(cell);
}

/** A count of digits in base 10,000, the first one's power, a sign and a scale, and then the digits. */
function printNumeric(cell: Buffer): string {
  const [count, weight, sign, scale] = [0, 2, 4, 6].map((at) => cell.readInt16BE(at)) as [
    number,
    number,
    number,
    number,
  ];
  const special = NUMERIC_SPECIALS[sign & 0xffff];
  if (special) return special;
  const groups = (first: number, length: number): string =>
    Array.from({ length }, (_, offset) => {
      const index = first + offset;
      return String(index >= 0 && index < count ? cell.readInt16BE(8 + 2 * index) : 0).padStart(4, "0");
    }).join("");
  const whole = groups(0, weight + 1).replace(/^0+/, "") || "0";
  const fraction = groups(weight + 1, Math.ceil(scale / 4)).slice(0, scale);
  return `${sign === 0 ? "" : "-"}${whole}${scale > 0 ? "." : ""}${fraction}`;
}

function infinity(cell: Buffer): string | undefined {
  const hex = cell.toString("hex");
  return /^7f+$/.test(hex) ? "infinity" : /^80+$/.test(hex) ? "-infinity" : undefined;
}

/** Without a zone's suffix, only the date. The calendar repeats every 400 years, and `Date` ends before PostgreSQL does. */
function printMoment(microseconds: bigint, zone?: string): string {
  const cycle = 146_097n * BigInt(MILLISECONDS_A_DAY * 1000);
  const within = ((microseconds % cycle) + cycle) % cycle;
  const iso = new Date(EPOCH + Number(within / 1000n)).toISOString();
  const year = Number(iso.slice(0, 4)) + 400 * Number((microseconds - within) / cycle);
  const fraction = withoutTrailing("0", String(within % 1_000_000n).padStart(6, "0"));
  const time = zone === undefined ? "" : ` ${iso.slice(11, 19)}${fraction && `.${fraction}`}${zone}`;
  return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${iso.slice(4, 10)}${time}${year > 0 ? "" : " BC"}`;
}
