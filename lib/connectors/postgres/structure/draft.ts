import type { Column } from "../../../contracts/schema.ts";
import type { Expression } from "../../../contracts/structure.ts";
import type { Blueprint, Build, Sql, TableDefinition } from "../../sql/builder.ts";
import { qualified } from "../../sql/names.ts";
import { Namer } from "../../sql/structure/namer.ts";
import { translate } from "../../sql/structure/translate.ts";
import { syntax } from "../syntax.ts";
import { keptSql, vocabularyOf, type Context } from "./columns.ts";
import { hiddenName, NAME_RULES } from "./survey.ts";

/** One new table's definition in the making. */
export class Draft {
  readonly context: Context;
  readonly blueprint: Blueprint;
  readonly columns: Column[];
  readonly definition: TableDefinition;
  /** For checks and foreign keys, whose names need only differ within the table. */
  readonly constraintNames: Namer;
  readonly #schemaNames: Namer;
  readonly #waits: boolean;

  /** With `waits`, old tables hold the names of the schema until publishing drops them. */
  constructor(context: Context, blueprint: Blueprint, columns: Column[], schemaNames: Namer, waits: boolean) {
    const { table, source, replaces } = blueprint;
    this.context = context;
    this.blueprint = blueprint;
    this.columns = columns;
    this.definition = {
      name: table.name,
      key: source.key,
      replaces,
      create: [],
      builds: [],
      uniqueKeys: [],
      unveil: [],
    };
    this.constraintNames = new Namer(NAME_RULES, context.remarks);
    this.#schemaNames = schemaNames;
    this.#waits = waits;
  }

  /** The name under which to make a relation of the table's schema. Publishing gives it its own, if that differs. */
  relationName(kind: "INDEX" | "SEQUENCE" | "TABLE", wish: string, madeUp = false): { now: string; final: string } {
    const final = this.#schemaNames.take(this.blueprint, wish, madeUp);
    if (!this.#waits && kind !== "TABLE") return { now: final, final };
    const now = hiddenName();
    this.definition.unveil.push(`ALTER ${kind} IF EXISTS ${this.path(now)} RENAME TO ${syntax.name(final)}`);
    return { now, final };
  }

  path(name: string): string {
    return qualified(syntax, { ...this.blueprint.table, name });
  }

  alter(clause: string): Sql {
    return ["ALTER TABLE ", this.blueprint.table, ` ${clause}`];
  }

  /** `what` and `name` are for the report, should the server refuse it. */
  attempt(what: string, name: string, sql: Sql, more?: Partial<Build>): void {
    this.definition.builds.push({ phase: "own", sql, optional: { what, name }, ...more });
  }

  require(sql: Sql, phase: Build["phase"] = "own"): void {
    this.definition.builds.push({ phase, sql });
  }

  leaveOut(what: string, name: string, expression?: Expression): void {
    const { isNative, prerequisites, remarks } = this.context;
    const lacking = isNative && prerequisites.lacking(expression?.needs ?? []);
    const path = `${this.blueprint.table.name}.${name}`;
    if (lacking) remarks.leftOut(`${what} that need what the destination lacks`, `${path} (${lacking.name})`);
    else remarks.leftOut(`${what} that have no translation`, path);
  }

  sqlOf(expression: Expression, as: "condition" | "value"): string | undefined {
    return this.context.isNative
      ? keptSql(this.context, expression)
      : translate(expression, as, vocabularyOf(this.columns));
  }

  /** To follow the statement that makes its subject. */
  comment(subject: Sql, text: string | undefined): Sql {
    return text ? ["; COMMENT ON ", ...subject, ` IS ${syntax.text(text.replaceAll("\0", ""))}`] : [];
  }

  constraintComment(name: string, text: string | undefined): Sql {
    return this.comment([`CONSTRAINT ${syntax.name(name)} ON `, this.blueprint.table], text);
  }
}
