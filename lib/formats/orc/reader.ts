import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import { decoding, unsupported } from "../columnar/errors.ts";
import { groupReader, requireSeekable } from "../columnar/groups.ts";
import { savedTypes } from "../columnar/saved-types.ts";
import type { Shape } from "../columnar/vector.ts";
import type { FileReader, InputFile } from "../format.ts";
import { rootOf, type Field } from "./fields.ts";
import { readStripe, type Layout } from "./read-stripe.ts";
import { readTail } from "./tail.ts";
import { storageOf } from "./write-types.ts";

const TRANSACTION_COLUMNS = "operation,originalTransaction,bucket,rowId,currentTransaction,row";
const MOST_RECORD_BYTES = 64 * 1024 * 1024;
const MOST_DEPTH = 200;

export async function openOrc(file: InputFile): Promise<FileReader> {
  requireSeekable(file);
  const tail = await readTail(file);
  const tooDeep = (): Error => new FerrylineError("data", `${file.place} is nested over ${MOST_DEPTH} levels deep.`);
  const root = await decoding(file.place, "its footer", () => rootOf(tail.types, MOST_DEPTH, tooDeep));
  const fields = root.kind === "struct" ? root.children : [root];
  if (fields.length === 0) throw unsupported(file.place, "has no columns", "Leave it out with source.files.");
  if (fields.map(({ name }) => name).join() === TRANSACTION_COLUMNS) {
    const fix = "Its rows may have been changed or deleted by other files. Export the table with Hive.";
    throw unsupported(file.place, "is part of a transactional Hive table", fix);
  }

  const saved = savedTypes(tail.savedTypes);
  const read = fields.map((field) => restored(field, saved.get(field.name)));
  const layout: Layout = {
    file,
    tail,
    root,
    fields,
    shapes: read.map(({ shape }) => shape),
    mostRecordBytes: MOST_RECORD_BYTES,
    tooLong: (row) =>
      new FerrylineError("data", `${file.place} has a row of over 64 MB, at or soon after row ${row + 1}.`),
  };
  const columns = read.map(({ column }) => column);
  const reader = groupReader(file, columns, tail.stripes, (stripe, range, reading) =>
    readStripe(layout, stripe, range, reading),
  );
  return { ...reader, folderColumns: saved };
}

function restored({ name, kind, type, shape }: Field, first: Column | undefined): { column: Column; shape: Shape } {
  const written = first && storageOf(first.type);
  if (written?.kind !== kind) return { column: { name, type, nullable: true }, shape };
  if (written.shape.kind === "seconds") return { column: first!, shape: written.shape };
  return {
    column: first!,
    shape: first!.type.kind === "year" && shape.kind === "integer" ? { ...shape, digits: 4 } : shape,
  };
}
