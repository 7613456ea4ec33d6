// Money as PostgreSQL prints it in the C locale: -$1,234.50.
import { decimalRule } from "./number-rules.ts";
import { isMisfit, type Rule } from "./rule.ts";

const DOLLARS = /^-?\$\d{1,3}(,\d{3})*(\.\d+)?$/;

/** The server refuses what lies between its range and this. */
export const AMOUNT = { kind: "decimal", precision: 19, scale: 2 } as const;

export function amountOf(text: string): string {
  return DOLLARS.test(text) ? text.replace(/[$,]/g, "") : text;
}

/** Lets a rule that reads digits take money. */
export function fromDollars(rule: Rule | undefined): Rule {
  return { convert: (text) => rule?.convert(amountOf(text)) ?? amountOf(text) };
}

export function dollarsRule(): Rule {
  const amounts = fromDollars(decimalRule({ kind: "text" }, AMOUNT));
  return {
    convert(text) {
      const amount = amounts.convert(text);
      if (isMisfit(amount)) return amount;
      if (!/\d$/.test(amount)) return { problem: "is not an amount of money" };
      return amount.replace(/\B(?=(\d{3})+\.)/g, ",").replace(/^-?/, "$&$$");
    },
  };
}
