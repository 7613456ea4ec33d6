import { Long } from "mongodb";
import { fieldOf } from "./elements.ts";

export interface Page {
  /** Of the cursor. Zero on the last page. */
  id: Long;
  collection: string;
  documents: Buffer[];
}

/** From the `cursor` of the server's answer. */
export function pageOf(cursor: Buffer): Page {
  const namespace = fieldOf(cursor, "ns")!;
  const name = cursor.toString("utf8", namespace.start + 4, namespace.end - 1);
  const { start, end } = (fieldOf(cursor, "nextBatch") ?? fieldOf(cursor, "firstBatch"))!;
  const documents: Buffer[] = [];
  for (let at = start + 4; at < end - 1;) {
    // Its type, and its number as a name.
    while (cursor[at++] !== 0);
    documents.push(cursor.subarray(at, (at += cursor.readInt32LE(at))));
  }
  return {
    id: Long.fromBigInt(cursor.readBigInt64LE(fieldOf(cursor, "id")!.start)),
    collection: name.slice(name.indexOf(".") + 1),
    documents,
  };
}
