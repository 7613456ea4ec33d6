// The sequences of existing tables.
import { FerrylineError } from "../../../contracts/errors.ts";
import type { Numbered } from "../../sql/builder.ts";
import type { Session } from "../../sql/dialect.ts";
import { qualified } from "../../sql/names.ts";
import type { Remarks } from "../../sql/structure/remarks.ts";
import { syntax } from "../syntax.ts";
import { advance, sequenceFacts, type SequenceFacts } from "./sequences.ts";

export async function designCounters(
  session: Session,
  columns: Numbered[],
  remarks: Remarks,
): Promise<(string | undefined)[]> {
  const sequences = await sequenceFacts(
    session,
    columns.map(({ table }) => table),
  );
  const stuck: SequenceFacts[] = [];
  const statements = columns.map(({ table, column: { name, type }, source, mustMove }, place) => {
    const sequence = sequences.find((each) => each.place === place && each.column === name);
    if (!sequence) return undefined;
    if (sequence.mayRead && sequence.mayMove) {
      const isNumber = type.kind === "integer" || type.kind === "decimal";
      const values = isNumber ? { column: name, table: qualified(syntax, table) } : undefined;
      return advance(sequence, source, values).join("");
    }
    if (mustMove) stuck.push(sequence);
    else remarks.list("New rows may repeat a loaded id, because this user may not move these sequences", sequence.path);
    return undefined;
  });
  if (stuck.length === 0) return statements;

  const paths = [...new Set(stuck.map(({ path }) => path))].join(", ");
  throw new FerrylineError(
    "refused",
    "The job writes ids that come from a sequence which this user may not move, so new rows would repeat them. " +
      `Run: GRANT SELECT, UPDATE ON SEQUENCE ${paths} TO ${stuck[0]!.user}. ` +
      "To move it yourself, leave identity out of destination.carry.",
  );
}
