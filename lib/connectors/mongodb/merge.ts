// Writes staged documents into a collection that exists. Doing so twice, even at once, changes nothing.
import { BSON } from "mongodb";
import { FerrylineError } from "../../contracts/errors.ts";
import type { DestinationOptions } from "../../job/job.ts";
import {
  documentOf,
  driverValue,
  elementsOf,
  fieldBytes,
  fieldOf,
  Type,
  valueBytes,
  type Element,
} from "./bson/elements.ts";
import type { MongoTarget } from "./design.ts";
import { Code, diagnoseCode } from "./errors.ts";
import type { MongoSession, WriteError } from "./session.ts";

const UPSERT = BSON.serialize({ upsert: true }).subarray(4, -1);

const nested = (name: string, fields: Uint8Array[]): Buffer => fieldBytes(name, Type.object, documentOf(fields));
const whole = ({ bytes, head, end }: Element): Buffer => bytes.subarray(head, end);

/** `change` is given the document's `_id` and its other fields. */
function updateOf(
  document: Buffer,
  key: string[],
  change: (id: Buffer, rest: Buffer[]) => Uint8Array[],
  upserts: boolean,
): Buffer {
  const elements = elementsOf(document);
  const query = key.map((name) => {
    const found = elements.find((element) => element.name === name);
    return nested(name, [fieldBytes("$eq", found?.type ?? Type.null, found ? valueBytes(found) : Buffer.alloc(0))]);
  });
  const id = whole(elements.find(({ name }) => name === "_id")!);
  const rest = elements.filter(({ name }) => name !== "_id").map(whole);
  return documentOf([nested("q", query), nested("u", change(id, rest)), ...(upserts ? [UPSERT] : [])]);
}

export async function mergeInto(
  session: MongoSession,
  { name, detail: { identity } }: MongoTarget,
  onConflict: DestinationOptions["onConflict"],
  documents: Buffer[],
): Promise<void> {
  const send = (change: Parameters<typeof updateOf>[2], upserts: boolean): Promise<WriteError[]> =>
    session.write(
      "update",
      name,
      documents.map((each) => updateOf(each, identity!.fields, change, upserts)),
      true,
    );
  const update = async (...request: Parameters<typeof send>): Promise<void> => {
    // Of two upserts at once, one finds the other's `_id` in its way. The next time, it matches.
    const first = await send(...request);
    refuse(name, first.some(({ code }) => code === Code.duplicate) ? await send(...request) : first);
  };

  if (onConflict === "update") {
    return update(
      (id, rest) => [nested("$setOnInsert", [id]), ...(rest.length > 0 ? [nested("$set", rest)] : [])],
      true,
    );
  }
  if (onConflict === "replace") {
    if (identity!.fields.join() === "_id") return update((id, rest) => [id, ...rest], true);
    // A replacement cannot bring an `_id` for the case that it matches nothing.
    await update((id, rest) => [fieldBytes("$setOnInsert", Type.object, documentOf([id, ...rest]))], true);
    return update((_, rest) => rest, false);
  }
  const errors = await session.write("insert", name, documents, true);
  if (errors.length === 0) return;
  // Conflicts were taken out before, so a document that is there is an earlier call's.
  const ids = errors.map(({ index }) => driverValue(fieldOf(documents[index]!, "_id")!));
  if (Number((await session.command({ count: name, query: { _id: { $in: ids } } })).n) < ids.length)
    refuse(name, errors);
}

function refuse(name: string, errors: WriteError[]): void {
  const error = errors.find(({ errmsg }) => !errmsg.includes("index: _id_ ")) ?? errors[0];
  if (!error) return;
  throw new FerrylineError(
    "refused",
    `${name} refused a document after publishing had begun: ${diagnoseCode(error.code, error.errmsg)[1]}. Remove the cause, and resume the run.`,
  );
}
