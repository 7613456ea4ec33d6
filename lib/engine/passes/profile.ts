import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { Deadline } from "../../contracts/destination.ts";
import { toFailure } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import { asWhole, unite } from "../../inference/unite.ts";
import type { Turn } from "../turn.ts";
import type { Fold } from "./folds.ts";
import { runPass } from "./run-pass.ts";

/** A slice's columns, with their profiles. */
export const profileRows: Fold<null, Column[]> = async (slice) => {
  let columns: Column[] = [];
  const survey = (own: Column[], place: string): void => void (columns = unite(columns, own, place));
  try {
    await finished(Readable.from(slice.read({ survey, reject: () => Promise.resolve() })).resume());
  } catch (error) {
    // The load meets it too, and reports it with its line.
    if (toFailure(error).kind !== "data") throw error;
  }
  return columns;
};

/** The source's tables as all their rows show them, and not only the first. */
export async function profiledTables(turn: Turn, deadline: Deadline): Promise<Table[]> {
  const { pass, receipts } = await runPass<null, Column[]>(turn, "profile", deadline, async () => ({
    fold: "profile",
    tables: await (await turn.source()).describe(),
    held: false,
    input: null,
  }));
  return pass.tables.map((table, index) => {
    // A slice with no rows says nothing of which columns may be NULL.
    const found = receipts
      .filter((receipt) => receipt.table === index && receipt.output.length > 0)
      .map(({ output }) => output);
    return {
      ...table,
      columns: asWhole(found.reduce((columns, own) => unite(columns, own, table.name), table.columns)),
    };
  });
}
