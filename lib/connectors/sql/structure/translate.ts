// SQL from another kind of server is parsed and written anew, so that none of its text reaches the destination as SQL.
// Only what means the same in PostgreSQL and MySQL is understood.
import type { Column } from "../../../contracts/schema.ts";
import type { Expression, Token } from "../../../contracts/structure.ts";
import type { Syntax } from "../dialect.ts";
import {
  areAlike,
  asCondition,
  condition,
  FUNCTIONS,
  isNumber,
  must,
  SORTS,
  Untranslatable,
  type Term,
} from "./terms.ts";
import { is } from "./tokens.ts";

export interface Vocabulary {
  syntax: Syntax;
  /** The destination's. */
  columns: Column[];
  /** Keeps arithmetic on a number from overflowing the type of its column. */
  widen?: (sql: string) => string;
}

export const NUMBER_TEXT = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const NUMBER_CAST = /^(smallint|integer|bigint|numeric|real|double precision)$/;
const TEXT_CAST = /^(text|character varying|bpchar)(\[\])?$/;

class Parser {
  readonly #tokens: Token[];
  readonly #vocabulary: Vocabulary;
  #at = 0;

  constructor(tokens: Token[], vocabulary: Vocabulary) {
    this.#tokens = tokens;
    this.#vocabulary = vocabulary;
  }

  whole(): Term {
    const term = this.#either();
    must(this.#at === this.#tokens.length);
    return term;
  }

  #take(...values: string[]): string | undefined {
    const found = values.find((value) => is(this.#tokens[this.#at], value));
    if (found) this.#at++;
    return found;
  }

  #either(): Term {
    return this.#joined("or", () => this.#joined("and", () => this.#negation()));
  }

  #joined(word: string, next: () => Term): Term {
    const terms = [next()];
    while (this.#take(word)) terms.push(next());
    return terms.length === 1 ? terms[0]! : condition(terms.map(asCondition).join(` ${word.toUpperCase()} `));
  }

  #negation(): Term {
    return this.#take("not") ? condition(`NOT ${asCondition(this.#negation())}`) : this.#comparison();
  }

  #comparison(): Term {
    const left = this.#sum();
    const alike = (term: Term): string => (must(areAlike(left, term)), term.sql);
    const among = (not: string, terms: Term[]): Term =>
      condition(`${left.sql}${not} IN (${terms.map(alike).join(", ")})`);
    if (this.#take("is")) {
      const not = this.#take("not") ? " NOT" : "";
      const what = this.#take("null", "true", "false");
      must(what);
      return condition(`${what === "null" ? left.sql : asCondition(left)} IS${not} ${what.toUpperCase()}`);
    }
    const not = this.#take("not") ? " NOT" : "";
    const operator = this.#take("in", "between", "like", "=", "<>", "<", "<=", ">", ">=");
    if (operator === "in") return among(not, this.#list("(", ")"));
    if (operator === "like") return condition(`${left.sql}${not} LIKE ${alike(this.#sum())}`);
    must(!not || operator === "between");
    if (!operator) return left;
    if (operator === "=" || operator === "<>") {
      if (this.#take(operator === "=" ? "any" : "all")) return among(operator === "=" ? "" : " NOT", this.#array());
      return condition(`${left.sql} ${operator} ${alike(this.#sum())}`);
    }
    const bounds = [this.#sum(), ...(operator === "between" && this.#take("and") ? [this.#sum()] : [])];
    // Text is ordered by a collation, which the other server does not have.
    must([left, ...bounds].every(({ sort }) => sort !== "text"));
    return condition(`${left.sql}${not} ${operator.toUpperCase()} ${bounds.map(alike).join(" AND ")}`);
  }

  #list(open: string, close: string): Term[] {
    must(this.#take(open));
    const terms = [this.#either()];
    while (this.#take(",")) terms.push(this.#either());
    must(this.#take(close));
    return terms;
  }

  #array(): Term[] {
    if (this.#take("array")) return this.#list("[", "]");
    must(this.#take("("));
    const terms = this.#array();
    must(this.#take(")"));
    return this.#tokens[this.#at]?.kind === "cast" && TEXT_CAST.test(this.#tokens[this.#at]!.value)
      ? (this.#at++, terms)
      : terms;
  }

  #sum(): Term {
    return this.#arithmetic(["+", "-"], () => this.#arithmetic(["*"], () => this.#cast()));
  }

  #arithmetic(operators: string[], next: () => Term): Term {
    let left = next();
    for (let operator; (operator = this.#take(...operators));) {
      const right = next();
      must(isNumber(left) && isNumber(right));
      const sort = left.sort === right.sort ? left.sort : "float";
      const first = sort === "exact" ? (this.#vocabulary.widen?.(left.sql) ?? left.sql) : left.sql;
      left = { sql: `(${first} ${operator} ${right.sql})`, sort };
    }
    return left;
  }

  /** Passes over casts that change nothing. */
  #cast(): Term {
    let term = this.#primary();
    while (this.#tokens[this.#at]?.kind === "cast") {
      const type = this.#tokens[this.#at++]!.value;
      if (isNumber(term) && type === "double precision") term = { ...term, sort: "float" };
      else if (term.sort === "exact") must(type === "numeric" || (type === "bigint" && /^[-\d()]+$/.test(term.sql)));
      else must(term.sort === "literal" ? !type.includes("(") : term.sort === "text" && TEXT_CAST.test(type));
    }
    return term;
  }

  #primary(): Term {
    const { syntax, columns } = this.#vocabulary;
    if (this.#take("!")) return condition(`NOT ${asCondition(this.#cast())}`);
    if (this.#take("-")) {
      const term = this.#cast();
      must(isNumber(term));
      return { ...term, sql: `(-${term.sql})` };
    }
    if (is(this.#tokens[this.#at], "(")) return this.#only(this.#list("(", ")"));
    const token = this.#tokens[this.#at++];
    must(token);
    const { kind, value } = token;
    if (kind === "column") {
      const type = columns.find(({ name }) => name === value)?.type;
      must(type);
      return { sql: syntax.name(value), sort: SORTS[type.kind] ?? "other" };
    }
    const cast = this.#tokens[this.#at]?.kind === "cast" ? this.#tokens[this.#at]!.value : "";
    if (kind === "number" || (kind === "string" && NUMBER_CAST.test(cast))) {
      must(NUMBER_TEXT.test(value));
      if (kind === "string") this.#at++;
      return { sql: value.startsWith("-") ? `(${value})` : value, sort: /e/i.test(value) ? "float" : "exact" };
    }
    if (kind === "string") {
      must(!value.includes("\0"));
      return {
        sql: syntax.text(cast.endsWith("with time zone") ? value.replace(/\+00$/, "") : value),
        sort: "literal",
      };
    }
    must(kind === "word");
    if (value === "true" || value === "false") return { sql: value === "true" ? "1" : "0", sort: "exact" };
    return this.#call(value);
  }

  #call(name: string): Term {
    const terms = this.#list("(", ")");
    const sql = `${name}(${terms.map((term) => term.sql).join(", ")})`;
    if (name === "coalesce") {
      must(terms.every((term) => areAlike(terms[0]!, term)));
      return { sql, sort: terms.some(({ sort }) => sort === "float") ? "float" : terms[0]!.sort };
    }
    const [takes, gives] = FUNCTIONS.get(name) ?? [];
    must(gives && this.#only(terms).sort === takes);
    return { sql, sort: gives };
  }

  #only(terms: Term[]): Term {
    must(terms.length === 1);
    return terms[0]!;
  }
}

/** Undefined when it is not understood. An `exact` expression gives the very same number on either server. */
export function translate(
  { tokens }: Expression,
  as: "condition" | "value" | "exact",
  vocabulary: Vocabulary,
): string | undefined {
  try {
    const term = new Parser(tokens, vocabulary).whole();
    must(as !== "exact" || term.sort === "exact");
    return as === "condition" ? asCondition(term) : term.sql;
  } catch (error) {
    if (error instanceof Untranslatable) return undefined;
    throw error;
  }
}
