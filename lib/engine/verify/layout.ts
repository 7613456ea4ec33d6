import type { CopyRequest } from "../../contracts/read-back.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Design } from "../../store/records.ts";
import type { PassRequest } from "../passes/run-pass.ts";
import { mappedTable } from "../pipeline.ts";
import type { Turn } from "../turn.ts";
import type { Comparing, Part } from "./comparable.ts";
import type { Loaded } from "./history.ts";
import { comparedColumns, inBinary, keyed, type ComparedColumn, type Pairing } from "./pairing.ts";
import type { Owned } from "./scope.ts";

/** The input of the pass that hashes both sides. */
export interface Layout extends Comparing {
  /** One for each table of the design. */
  owned: Owned[];
}

/** Decides what is compared with what. The source's tables come first, in their order. */
export async function layOut(
  turn: Turn,
  design: Design,
  owned: Owned[],
  loads: Loaded[][],
): Promise<PassRequest<Layout>> {
  const tables = [...design.tables];
  const parts = tables.map((_, table): Part => ({ table, role: "source" }));
  const pairings: Pairing[] = [];
  for (const [index, target] of design.targets.entries()) {
    const mapped = mappedTable(design, index);
    const { columns, notes } = comparedColumns(turn.job, design, index);
    if (columns.length === 0) {
      throw new FerrylineError("refused", `No column of ${mapped.name} is left to compare. ${notes.join(" ")}`);
    }
    const rows = owned[index] === "none" ? "all" : owned[index]!;
    const copy = await describeCopy(turn, design, index, columns, rows);
    if (copy) {
      tables.push(copy);
      parts.push({ table: index, role: owned[index] === "none" ? "others" : "owned" });
    } else {
      notes.push(`${target.name} does not exist.`);
    }

    const sourceKey = mapped.key.map(
      (key) => target.columns[mapped.columns.findIndex(({ name }) => name === key)]?.name,
    );
    const pairing = { ...keyed(columns, [copy?.key ?? [], sourceKey]), notes };
    // Dirty rows are kept as text.
    const isBinary =
      [design.tables[index], copy].every((side) => side?.encodings.includes("postgres-binary")) &&
      loads[index]!.every(({ dirty }) => dirty.length === 0);
    pairings.push(isBinary ? await inBinary(turn.job, design, index, pairing) : pairing);
  }
  return printingPass(tables, { pairings, parts, owned });
}

/** A pass over the rows that `clear.where` leaves in these tables. */
export async function layOutKept(
  turn: Turn,
  design: Design,
  { pairings }: Comparing,
  indexes: number[],
): Promise<PassRequest<Comparing>> {
  const tables: Table[] = [];
  const parts: Part[] = [];
  for (const table of indexes) {
    const copy = await describeCopy(turn, design, table, pairings[table]!.columns, "kept");
    if (!copy) throw new FerrylineError("redo", `${design.targets[table]!.name} was dropped while it was read.`);
    tables.push(copy);
    parts.push({ table, role: "others" });
  }
  return printingPass(tables, { pairings, parts });
}

export function sidesOfParts(parts: Part[]): PassRequest<never>["sides"] {
  return parts.map(({ role }) => (role === "source" ? "source" : "destination"));
}

function printingPass<Input extends Comparing>(tables: Table[], input: Input): PassRequest<Input> {
  return { fold: "print", tables, sides: sidesOfParts(input.parts), held: true, input };
}

async function describeCopy(
  turn: Turn,
  design: Design,
  table: number,
  columns: ComparedColumn[],
  rows: CopyRequest["rows"],
): Promise<Table | undefined> {
  const target = design.targets[table]!;
  const hidden = (design.mappings[table]?.fields ?? []).flatMap(({ hidesInput }, field) =>
    hidesInput ? (target.columns[field]?.name ?? []) : [],
  );
  const names = columns.map(({ name }) => name);
  const copy = await (await turn.readBack()).describe(turn.load(design), { table, rows, columns: names, hidden });
  const lost = copy && names.find((name) => !copy.columns.some((column) => column.name === name));
  if (lost !== undefined)
    throw new FerrylineError("data", `${target.name} differs from its source: it has no column ${lost}.`);
  return copy;
}
