// MySQL's ON UPDATE CURRENT_TIMESTAMP: an update that changes the row sets the column, unless it assigns to it.
import type { Column } from "../../../contracts/schema.ts";
import { syntax } from "../syntax.ts";
import type { Draft } from "./draft.ts";

const FUNCTION = "on_update_current_timestamp";
const ASSIGNED = "'ferryline.assigned'";

/**
 * Only a trigger on UPDATE OF can tell that a column was assigned the value which it already had, as by a merge. That
 * one has no arguments, and leaves word for the next. Its arguments are the column and then the generated ones, which
 * have no value yet.
 */
const BODY = `BEGIN
  IF TG_NARGS = 0 THEN PERFORM set_config(${ASSIGNED}, 'yes', true);
  ELSIF current_setting(${ASSIGNED}, true) = 'yes' THEN PERFORM set_config(${ASSIGNED}, '', true);
  ELSIF (CASE TG_NARGS WHEN 1 THEN NEW *<> OLD ELSE to_jsonb(NEW) - TG_ARGV <> to_jsonb(OLD) - TG_ARGV END) THEN
    NEW := jsonb_populate_record(NEW, jsonb_build_object(TG_ARGV[0], statement_timestamp()));
  END IF;
  RETURN NEW;
END`;

export function addStamp(draft: Draft, column: Column): void {
  const { table, structure } = draft.blueprint;
  const routine = draft.path(FUNCTION);
  const create = `CREATE FUNCTION ${routine}() RETURNS trigger LANGUAGE plpgsql AS ${syntax.text(BODY)}`;
  draft.context.prerequisites.provide({ kind: "routine", name: `${routine}()`, create: [create] });

  const generated = [...structure.columns].flatMap(([name, own]) => (own.generated ? name : []));
  const names = [column.name, ...generated].map((name) => syntax.text(name)).join(", ");
  // Triggers fire in the order of their names.
  const trigger = `CREATE TRIGGER on_update_${draft.columns.indexOf(column) + 1}`;
  const call = ` FOR EACH ROW EXECUTE FUNCTION ${routine}`;
  draft.attempt("ON UPDATE CURRENT_TIMESTAMP", column.name, [
    `${trigger}_assigned BEFORE UPDATE OF ${syntax.name(column.name)} ON `,
    table,
    `${call}(); ${trigger}_stamp BEFORE UPDATE ON `,
    table,
    `${call}(${names})`,
  ]);
}
