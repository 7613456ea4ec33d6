import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import type { Reading } from "../../job/format-schema.ts";
import { decoding, unsupported } from "../columnar/errors.ts";
import { groupReader, requireSeekable } from "../columnar/groups.ts";
import { savedTypes } from "../columnar/saved-types.ts";
import type { Shape } from "../columnar/vector.ts";
import type { FileReader, InputFile } from "../format.ts";
import { recordLimitOf } from "../text-options.ts";
import { rootOf, type Field } from "./fields.ts";
import { readStripe, type Layout } from "./read-stripe.ts";
import { readTail } from "./tail.ts";
import { storageOf } from "./write-types.ts";

const TRANSACTION_COLUMNS = "operation,originalTransaction,bucket,rowId,currentTransaction,row";

export async function openOrc(file: InputFile, options: NonNullable<Reading["orc"]>): Promise<FileReader> {
  const { maxDepth = 256 } = options;
  const limit = recordLimitOf(options);
  requireSeekable(file);
  const tail = await readTail(file);
  const tooDeep = (): Error =>
    new FerrylineError("data", `${file.place} is nested over ${maxDepth} levels deep. Raise orc.maxDepth.`);
  const root = await decoding(file.place, "its footer", () => rootOf(tail.types, maxDepth, tooDeep));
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
    mostRecordBytes: limit.bytes,
    tooLong: (row) =>
      new FerrylineError(
        "data",
        `${file.place} has a row of over ${limit.text}, at or soon after row ${row + 1}. Raise orc.maxRecordSize.`,
      ),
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
