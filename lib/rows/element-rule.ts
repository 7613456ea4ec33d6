import { isMisfit, preview, type Misfit, type Rule } from "./rule.ts";

/** An array's bounds, which are passed over, or whatever stands between brackets, commas and quotes. */
const ELEMENT = /^\s*(?:\[-?\d+:-?\d+\])+=|([^\s{}[\](),"][^{}[\](),"]*)/g;

/** Checks each element of an array, or each bound of a range, whose elements never hold that punctuation. */
export function elementRule(each: Rule): Rule {
  return {
    convert(text) {
      let misfit: Misfit | undefined;
      const converted = text.replace(ELEMENT, (whole, element: string | undefined) => {
        if (element === undefined || /^(null|empty)\s*$/i.test(element)) return whole;
        const result = each.convert(element);
        if (!isMisfit(result)) return result;
        misfit ??= { problem: `holds ${preview(element)}, which ${result.problem}` };
        return whole;
      });
      return misfit ?? converted;
    },
  };
}

export const MICROSECONDS_RULE: Rule = {
  convert: (text) => (/\.\d{6}0*[1-9]/.test(text) ? { problem: "has a fraction of more than 6 digits" } : text),
};
