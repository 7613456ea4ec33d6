import type { Destination, Journal } from "../../../contracts/destination.ts";
import type { ReadBack } from "../../../contracts/read-back.ts";

/** A copy is compared file by file, through its destination. So of this only the design is used. */
export function copyReadBack(open: (journal: Journal) => Destination): ReadBack {
  const noRows = (): never => {
    throw new Error("A byte-for-byte copy has no rows.");
  };
  const destination = open({ add: noRows, entries: noRows });
  return {
    design: (tables) => destination.design(tables),
    close: () => destination.close(),
    describe: noRows,
    splits: noRows,
    read: noRows,
  };
}
