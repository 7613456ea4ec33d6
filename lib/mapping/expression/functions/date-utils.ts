import { oneOf } from "../../../job/mistakes.ts";
import type { Moment } from "../../../rows/calendar.ts";
import { ValueError } from "../../scope.ts";
import { asCount, asMoment, asMomentOrEpoch, asText, type Coercion } from "../coercions.ts";
import { hasLetter, patternParts } from "../date-pattern.ts";
import { dateReader } from "../date-reader.ts";
import { dateWriter } from "../date-writer.ts";
import { Decimal } from "../decimal.ts";
import { epochMillisecondOf, inZone, plusDays, plusMonths, plusSeconds } from "../moments.ts";
import { asOperand, constantValue, derive, mapped, type Operand, type Site } from "../operand.ts";
import { familyOf, INSTANT, LONG, TEXT, TIMESTAMP } from "../types.ts";
import type { Zone } from "../../../rows/zone-offsets.ts";
import { pure, type Definition } from "./definition.ts";

type Shift = (moment: Moment, amount: number, zone: Zone) => Moment;

const SHIFTS = new Map<string, Shift>([
  ["year", (moment, years) => plusMonths(moment, years * 12)],
  ["month", plusMonths],
  ["day", plusDays],
  ["hour", (moment, hours, zone) => plusSeconds(moment, hours * 3600, zone)],
  ["minute", (moment, minutes, zone) => plusSeconds(moment, minutes * 60, zone)],
  ["second", plusSeconds],
]);

/** Text that says how to work. It is prepared once when constant, and otherwise whenever it changes. */
function asSetting<T>(what: string, prepare: (text: string, zone: Zone) => T): Coercion<T> {
  return (operand, site) => {
    const text = asText(operand, site);
    let last: { setting: string; prepared: T } | undefined;
    return derive({ ...site, at: operand.at }, TEXT, [text], (value, row) => {
      const setting = text.run(value, row);
      if (setting === null) throw new ValueError(`${what} is NULL`);
      if (last?.setting !== setting) last = { setting, prepared: prepare(setting, site.zone) };
      return last.prepared;
    });
  };
}

const asReader = asSetting("a date pattern", (pattern: string) => dateReader(pattern));
const asWriter = asSetting("a date pattern", dateWriter);
const asShift = asSetting("a unit of time", (unit, zone) => {
  const shift = SHIFTS.get(unit.toLowerCase());
  if (!shift) throw new ValueError(`a unit of time must be ${oneOf([...SHIFTS.keys()])}`);
  return (moment: Moment, amount: number) => shift(inZone(moment, zone), amount, zone);
});

/** A date or timestamp is taken as it is: the pattern describes text, which it never was. */
function parseDate(input: Operand, pattern: Operand, site: Site): Operand<Moment | null> {
  if (familyOf(input) === "date") {
    asWriter(pattern, site);
    return { ...asMoment(input, site), type: input.type?.kind === "instant" ? INSTANT : TIMESTAMP };
  }
  const [text, reader] = [asText(input, site), asReader(pattern, site)];
  const written = reader.isConstant ? constantValue(asText(pattern, site))! : undefined;
  const type = written === undefined ? TEXT : hasLetter(patternParts(written), "XZ") ? INSTANT : TIMESTAMP;
  const [textOf, readerOf] = [text.run, reader.run];
  return derive(site, type, [text, reader], (value, row) => {
    const cell = textOf(value, row);
    return cell === null ? null : readerOf(value, row)(cell);
  });
}

const asEpochMilliseconds: Coercion<Decimal | null> = (operand, site) =>
  mapped(asMoment(operand, site), site, (moment) => new Decimal(epochMillisecondOf(moment, site.zone)));

const asReaderAndWriter = asSetting("a date pattern", (pattern, zone) => ({
  read: dateReader(pattern),
  write: dateWriter(pattern, zone),
}));

const shiftDate = pure([asWriter, asMoment, asShift, asCount], TEXT, (write, moment, shift, amount) =>
  moment === null ? null : write(shift(moment, amount)),
);
const shiftText = pure([asReaderAndWriter, asText, asShift, asCount], TEXT, ({ read, write }, text, shift, amount) =>
  text === null ? null : write(shift(read(text), amount)),
);

export const DATE_UTILS: Record<string, Definition> = {
  format: pure([asMomentOrEpoch, asWriter], TEXT, (moment, write) => moment && write(moment)),
  getTime: pure([asEpochMilliseconds], LONG, (milliseconds) => milliseconds),
  parseDate: {
    least: 2,
    most: 2,
    compile: ([input, pattern], site) => parseDate(asOperand(input!), asOperand(pattern!), site),
  },
  getCurrentTimeByZone: {
    ...shiftText,
    compile: (terms, site) => (familyOf(asOperand(terms[1]!)) === "date" ? shiftDate : shiftText).compile(terms, site),
  },
};
