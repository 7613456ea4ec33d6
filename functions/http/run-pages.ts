// A run's lists, as pages of whole items with an opaque `next`.
import * as z from "zod/mini";
import type { PageRequest } from "../../lib/contracts/catalogue.ts";
import type { DirtyRow } from "../../lib/contracts/report.ts";
import { checked } from "../../lib/service/calls.ts";
import { dirtyChunk } from "../../lib/service/dirty-pages.ts";
import type { Operations } from "../../lib/service/operations.ts";
import { DEFAULT_PAGE_SIZE, numberAfter } from "../../lib/service/pages.ts";
import type { Answers, DirtyItem } from "./answers.ts";

/** A body is escaped once more on its way out of the function, which may answer 6 MB. */
const PAGE_BYTES = 2 * 1024 * 1024;

const placeSchema = z.strictObject({
  set: z.optional(z.string()),
  chunk: z.int(),
  row: z.int().check(z.nonnegative()),
});
type Place = z.output<typeof placeSchema>;

function tokenOf({ set, chunk, row }: Place): string {
  return Buffer.from(`${chunk} ${row} ${set ?? ""}`).toString("base64url");
}

function placeOf(token: string): Place {
  const [, chunk, row, set] = /^(\d+) (\d+) (.*)$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  return checked(placeSchema, chunk && { set: set || undefined, chunk: Number(chunk), row: Number(row) }, "after");
}

const bytesOf = (row: DirtyItem): number => Buffer.byteLength(JSON.stringify(row));

export async function dirtyRows(
  operations: Operations,
  { runId, limit = DEFAULT_PAGE_SIZE, after }: PageRequest & { runId: string },
): Promise<Answers["listDirtyRows"]> {
  const items: DirtyItem[] = [];
  let bytes = 0;
  let place: Place | undefined = after === undefined ? { chunk: 0, row: 0 } : placeOf(after);
  while (place) {
    const { set, chunk, row: first }: Place = place;
    const { rows, next }: { rows: DirtyRow[]; next?: { set: string; chunk: number } } = await dirtyChunk(
      operations,
      runId,
      set === undefined ? undefined : { set, chunk, byte: 0 },
    );
    for (let row = first; row < rows.length; row++) {
      const item = bytesOf(rows[row]!) > PAGE_BYTES ? { ...rows[row]!, row: null } : rows[row]!;
      bytes += bytesOf(item);
      if (items.length === limit || bytes > PAGE_BYTES) return { items, next: tokenOf({ set, chunk, row }) };
      items.push(item);
    }
    place = next && { set: next.set, chunk: next.chunk, row: 0 };
  }
  return { items };
}

export async function fileRecords(
  operations: Operations,
  { runId, after }: { runId: string; after?: string },
): Promise<Answers["listFiles"]> {
  const { files, next } = await operations.files({ runId, from: after === undefined ? undefined : numberAfter(after) });
  return { items: files, next: next?.toString() };
}
