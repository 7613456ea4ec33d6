import type { SqlTemplate } from "../../job/job.ts";
import { didYouMean, invalid } from "../../job/mistakes.ts";
import type { Expression, ExpressionScope } from "../scope.ts";
import { indexAt } from "./code-points.ts";
import { asNumber, asText } from "./coercions.ts";
import { findFunction } from "./functions/catalogue.ts";
import { lookUp, SET_CACHE } from "./functions/lookups.ts";
import { Mistake } from "./mistake.ts";
import { asOperand, constant, type Operand, type Site, type Term } from "./operand.ts";
import { binary, choice, logical, unary, type Branch } from "./operators.ts";
import { parse, type Node } from "./parse.ts";
import { cell } from "./row-access.ts";
import { filledIn, tokenize } from "./tokens.ts";
import { BOOLEAN, boundOf, numberTyping, TEXT } from "./types.ts";
import { Zone } from "../../rows/zone-offsets.ts";

/** Turns an expression into closures. Every mistake that does not depend on a row is reported here. */
export function compileExpression(template: SqlTemplate, scope: ExpressionScope): Expression {
  const site = { scope, zone: Zone.named(scope.timeZone), caches: new Map(scope.lookups), at: 0, isReachable: true };
  const reads = new Set<number>();
  try {
    const tree = parse(tokenize(template));
    nameCaches(tree, reads, site);
    const result = asOperand(compileNode(tree, reads, site));
    return { type: result.type ?? TEXT, reads: [...reads].sort((a, b) => a - b), evaluate: asText(result, site).run };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    const position = indexAt(filledIn(template), error.at) + 1;
    throw invalid(scope.key, `has a mistake at character ${position} of its expression. ${error.message}`);
  }
}

/** A cache's name holds in the whole expression, so that no result depends on which rows came before. */
function nameCaches(node: Node, reads: Set<number>, site: Site): void {
  for (const child of node.children) nameCaches(child, reads, site);
  if (node.kind === "call" && node.text === SET_CACHE) compileNode(node, reads, site);
}

function compileNode(node: Node, reads: Set<number>, outer: Site): Term {
  const { text, children, at } = node;
  const site = { ...outer, at };
  const branch = (index: number): Branch => {
    return (inner) => compileNode(children[index]!, reads, inner);
  };
  const operand = (index: number): Operand => asOperand(branch(index)(site));
  switch (node.kind) {
    case "string":
      return constant(text, TEXT, at);
    case "number": {
      const number = asNumber(constant(text, TEXT, at), site);
      return { ...number, ...numberTyping(boundOf(number)) };
    }
    case "name":
      return named(text, site);
    case "call": {
      const definition = findFunction(text, children.length, at);
      const terms = children.map((child) => compileNode(child, reads, site));
      return definition.compile(terms, site);
    }
    case "index":
      if (children[0]!.kind === "name" && children[0]!.text === "row") return cell(operand(1), reads, site);
      return lookUp(branch(0)(site), operand(1), site);
    case "unary":
      return unary(text, branch(0)(site), site);
    case "binary":
      if (text === "&&" || text === "||") return logical(text, operand(0), branch(1), site);
      return binary(text, operand(0), operand(1), site);
    case "choice":
      return choice(operand(0), branch(1), branch(2), site);
  }
}

function named(name: string, { scope, at }: Site): Operand {
  if (name === "value") return { type: scope.valueType, run: (value) => value, isText: true, isConstant: false, at };
  if (name === "true" || name === "false") return constant(name === "true", BOOLEAN, at);
  if (name === "null") return constant(null, undefined, at);
  if (name === "row") throw new Mistake(at, 'The row is not a value. Pick a column, as in row[0] or row["name"].');
  const known = ["value", "row", "true", "false", "null"];
  const column = scope.columns.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
  const fix = column
    ? ` Did you mean row.${column.name}?`
    : didYouMean(name, known) || " Use value, row, a function with its arguments, or text in quotes.";
  throw new Mistake(at, `"${name}" is unknown.${fix}`);
}
