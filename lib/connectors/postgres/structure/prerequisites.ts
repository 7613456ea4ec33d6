import { FerrylineError } from "../../../contracts/errors.ts";
import type { NativeObject } from "../../../contracts/structure.ts";
import type { Prerequisite } from "../../sql/builder.ts";
import type { Session } from "../../sql/dialect.ts";
import type { Remarks } from "../../sql/structure/remarks.ts";
import { syntax } from "../syntax.ts";
import { records } from "./facts.ts";
import { TYPE_SHAPE } from "./objects.ts";

const LOOK_UPS: Record<string, string> = {
  schema: "to_regnamespace",
  type: "to_regtype",
  sequence: "to_regclass",
  collation: "to_regcollation",
  operator: "to_regoperator",
  routine: "to_regprocedure",
};

/** SQL for whether the destination has it. Kinds that cannot be looked up count as missing. */
export function isPresent({ kind, name }: Pick<Prerequisite, "kind" | "name">): string {
  const text = syntax.text(name);
  if (kind === "extension") return `EXISTS (SELECT FROM pg_extension WHERE quote_ident(extname) = ${text})`;
  // A look-up by signature would fail where an argument's type is missing.
  if (kind === "function") {
    return `EXISTS (SELECT FROM pg_proc p WHERE proname = (parse_ident(${text}, false))[2]
      AND (pg_identify_object('pg_proc'::regclass, p.oid, 0)).identity = ${text})`;
  }
  const isSafe = kind in LOOK_UPS && (kind !== "operator" || !/[(,](?!pg_catalog\.)[^,()]*\./.test(name));
  return isSafe ? `${LOOK_UPS[kind]}(${text}) IS NOT NULL` : "false";
}

interface Presence {
  key: string;
  present: boolean;
  shape: string | null;
  /** For an extension: its schema, or else why it cannot be made. */
  schema: string | null;
  obstacle: string | null;
}

/** Decides which of the source's objects the destination has or can get, and collects those that are used. */
export class Prerequisites {
  readonly list: Prerequisite[] = [];
  readonly #objects: Map<string, NativeObject>;
  readonly #presence: Map<string, Presence>;
  readonly #remarks: Remarks;
  readonly #required = new Set<string>();

  private constructor(objects: Map<string, NativeObject>, presence: Presence[], remarks: Remarks) {
    this.#objects = objects;
    this.#presence = new Map(presence.map((each) => [each.key, each]));
    this.#remarks = remarks;
  }

  static async read(session: Session, objects: Map<string, NativeObject>, remarks: Remarks): Promise<Prerequisites> {
    const rows = [...objects].map(
      ([key, each]) =>
        `(${syntax.text(key)}, ${syntax.text(each.kind)}, ${syntax.text(each.name)}, ${isPresent(each)})`,
    );
    const sql = `SELECT key, present,
        (SELECT ${TYPE_SHAPE} FROM pg_type t WHERE oid = CASE kind WHEN 'type' THEN to_regtype(name) END) AS shape,
        (SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
          WHERE kind = 'extension' AND quote_ident(extname) = name) AS schema,
        CASE kind WHEN 'extension' THEN (SELECT CASE WHEN count(*) = 0 THEN 'the server does not have it'
            WHEN current_setting('is_superuser') = 'off' AND NOT (bool_or(trusted OR NOT superuser)
              AND has_database_privilege(current_database(), 'CREATE')) THEN 'this user may not create it' END
          FROM pg_available_extension_versions v WHERE quote_ident(v.name) = wanted.name) END AS obstacle
      FROM (VALUES ${rows.join(", ")}) AS wanted (key, kind, name, present)`;
    return new Prerequisites(objects, rows.length > 0 ? await records<Presence>(session, sql) : [], remarks);
  }

  nameOf(key: string): string {
    return this.#objects.get(key)!.name;
  }

  /** The first of these, or of what they need, that cannot be had. */
  lacking(keys: string[]): NativeObject | undefined {
    for (const key of keys) {
      const [object, presence] = [this.#objects.get(key)!, this.#presence.get(key)!];
      // In another schema, an extension's parts have other names.
      if (presence.present && (presence.schema ?? object.schema) === object.schema) continue;
      const lacking = presence.present || presence.obstacle || !object.create ? object : this.lacking(object.needs);
      if (lacking) return lacking;
    }
    return undefined;
  }

  /** Why an extension is lacking, and what to do. */
  advice(extension: NativeObject): string {
    const [key] = [...this.#objects].find(([, each]) => each === extension)!;
    const { schema, obstacle } = this.#presence.get(key)!;
    return schema
      ? `the destination has it in the schema ${schema}. Run there: ALTER EXTENSION ${extension.name} SET SCHEMA ${syntax.name(extension.schema!)}`
      : `${obstacle}. Have an administrator run in the destination: ${extension.create![0]}`;
  }

  /** Answers false, and requires nothing, when one of them is lacking. */
  require(keys: string[]): boolean {
    if (this.lacking(keys)) return false;
    for (const key of keys) this.#add(key);
    return true;
  }

  requireSchema(schema: string): void {
    this.provide({ kind: "schema", name: syntax.name(schema), create: [`CREATE SCHEMA ${syntax.name(schema)}`] });
  }

  /** Something of Ferryline's own making, rather than the source's. */
  provide(prerequisite: Prerequisite): void {
    const key = `${prerequisite.kind}:${prerequisite.name}`;
    if (!this.#required.has(key)) this.list.push(prerequisite);
    this.#required.add(key);
  }

  #add(key: string): void {
    if (this.#required.has(key)) return;
    this.#required.add(key);
    const { kind, name, schema, needs, create, extras = [], shape } = this.#objects.get(key)!;
    const { present, shape: found } = this.#presence.get(key)!;
    if (shape !== undefined && found !== null && found !== shape) {
      const problem = `The destination has a type ${name} that is defined otherwise than the source's, so values might change.`;
      throw new FerrylineError("refused", `${problem} Rename or drop it there, or create the table yourself.`);
    }
    if (!this.require(needs) || !create?.length) return;
    // One that is present is listed too: it may be from an earlier generation of this run, which `discard` must look into.
    const kept = present ? [] : extras.filter(({ sql, needs }) => sql && this.require(needs));
    for (const extra of present ? [] : extras) {
      if (!kept.includes(extra)) this.#remarks.leftOut(`parts of ${kind}s`, `${name}.${extra.name}`);
    }
    if (schema && schema !== "pg_catalog") this.requireSchema(schema);
    this.list.push({ kind, name, create: [...create, ...kept.map(({ sql }) => sql!)] });
  }
}
