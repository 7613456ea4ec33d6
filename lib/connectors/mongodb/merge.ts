// Writes staged documents into a collection that exists. Doing so twice, even at once, changes nothing.
import { BSON } from "mongodb";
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

/** How many documents the collection refused, and why for one of them. It has taken the rest. */
export interface Refusal {
  count: number;
  cause: string;
}

export async function mergeInto(
  session: MongoSession,
  { name, detail: { identity } }: MongoTarget,
  onConflict: DestinationOptions["onConflict"],
  documents: Buffer[],
): Promise<Refusal | undefined> {
  const send = (change: Parameters<typeof updateOf>[2], upserts: boolean): Promise<WriteError[]> =>
    session.write(
      "update",
      name,
      documents.map((each) => updateOf(each, identity!.fields, change, upserts)),
      true,
    );
  const update = async (...request: Parameters<typeof send>): Promise<WriteError[]> => {
    // Of two upserts at once, one finds the other's `_id` in its way. The next time, it matches.
    const first = await send(...request);
    return first.some(({ code }) => code === Code.duplicate) ? send(...request) : first;
  };

  if (onConflict === "update") {
    return refusalOf(
      await update(
        (id, rest) => [nested("$setOnInsert", [id]), ...(rest.length > 0 ? [nested("$set", rest)] : [])],
        true,
      ),
    );
  }
  if (onConflict === "replace") {
    if (identity!.fields.join() === "_id") return refusalOf(await update((id, rest) => [id, ...rest], true));
    // A replacement cannot bring an `_id` for the case that it matches nothing.
    const inserting = await update(
      (id, rest) => [fieldBytes("$setOnInsert", Type.object, documentOf([id, ...rest]))],
      true,
    );
    return refusalOf([...inserting, ...(await update((_, rest) => rest, false))]);
  }
  const errors = await session.write("insert", name, documents, true);
  if (errors.length === 0) return undefined;
  // Conflicts were taken out before, so a document that is there is an earlier call's.
  const ids = errors.map(({ index }) => driverValue(fieldOf(documents[index]!, "_id")!));
  const absent = ids.length - Number((await session.command({ count: name, query: { _id: { $in: ids } } })).n);
  return refusalOf(errors, absent);
}

function refusalOf(errors: WriteError[], count = new Set(errors.map(({ index }) => index)).size): Refusal | undefined {
  if (count <= 0) return undefined;
  const { code, errmsg } = errors.find((error) => !error.errmsg.includes("index: _id_ ")) ?? errors[0]!;
  return { count, cause: diagnoseCode(code, errmsg)[1] };
}
