import { randomUUID } from "node:crypto";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Action } from "./perform.ts";
import type { WorkArea } from "./work-area.ts";

/** Makes this generation the only one that may change the user's tables outside a publish. */
export async function openGate(area: WorkArea): Promise<void> {
  const { writer, control, syntax, load } = area;
  if (!(await area.row("gate"))) {
    await writer.execute(area.insertRow("gate", load.generation, syntax.text(randomUUID()))).catch(async (error) => {
      // A twin of this call may have been quicker.
      if (!(await area.row("gate"))) throw error;
    });
  }
  await writer.execute(
    `UPDATE ${control} SET amount = ${load.generation} WHERE name = 'gate' AND amount < ${load.generation}`,
  );
}

/**
 * A statement without which such a change must not commit. A late call may have made the control table anew, with no
 * memory of what was done. So the gate's token is read before `confirm` proves the run unfinished, and checked here.
 */
export async function passGate(area: WorkArea, confirm: () => Promise<void>): Promise<Action> {
  const token = area.syntax.text((await area.row("gate"))?.detail ?? "");
  await confirm();
  return fence(area, `name = 'gate' AND amount = ${area.load.generation} AND detail = ${token}`);
}

/** Locks a control row until the commit, and fails unless the row is as the condition says. */
export function fence({ control }: WorkArea, condition: string): Action {
  const mismatch = (): Promise<Error> => Promise.resolve(new FerrylineError("transient", "The run has moved on."));
  return { sql: `UPDATE ${control} SET amount = amount WHERE ${condition}`, rows: 1, mismatch };
}
