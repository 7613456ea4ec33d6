// The staged documents that are dirty or skipped.
import { BSON } from "mongodb";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { rowValues } from "../../rows/batch.ts";
import { Decoder } from "./bson/decode.ts";
import { documentOf, driverValue, fieldBytes, fieldOf, Type, valueBytes } from "./bson/elements.ts";
import { Code } from "./errors.ts";
import type { Screen } from "./screens.ts";
import type { WorkArea } from "./work-area.ts";
import { unwrapped } from "./write.ts";

const DIRTY = { reason: { $exists: true } };

/** Only copies them, so that a screen's place among the staged documents stays good. */
export async function putAside(
  area: WorkArea,
  table: number,
  { reason, column }: Screen,
  ids: unknown[],
): Promise<void> {
  const about = BSON.serialize({ reason, column }, { ignoreUndefined: true }).subarray(4, -1);
  for await (const page of area.session.pages({ find: area.name(table, "sealed"), filter: { _id: { $in: ids } } })) {
    const documents = page.map((staged) => {
      const { head, end } = fieldOf(staged, "_id")!;
      const own = unwrapped(area.targets[table]!.detail, staged);
      return documentOf([staged.subarray(head, end), about, fieldBytes("d", Type.object, own)]);
    });
    const errors = await area.session.write("insert", area.name(table, "aside"), documents);
    const failed = errors.find(({ code }) => code !== Code.duplicate);
    if (failed) throw new FerrylineError("refused", `Cannot put a dirty document aside: ${failed.errmsg}.`);
  }
}

export async function removeThoseAside(area: WorkArea, table: number): Promise<void> {
  for await (const page of area.session.pages({ find: area.name(table, "aside"), projection: { _id: 1 } })) {
    const ids = page.map((document) => driverValue(fieldOf(document, "_id")!));
    await area.session.command({
      delete: area.name(table, "sealed"),
      deletes: [{ q: { _id: { $in: ids } }, limit: 0 }],
    });
  }
}

export async function countAside(area: WorkArea, table: number, dirty: boolean): Promise<number> {
  const query = dirty ? DIRTY : { $nor: [DIRTY] };
  return Number((await area.session.command({ count: area.name(table, "aside"), query })).n);
}

export async function* dirtyRows(area: WorkArea, table: number): AsyncIterable<Reject> {
  const { columns, detail } = area.targets[table]!;
  const decoder = new Decoder(columns as Column[], { exact: false, keepsNull: !detail.layout.omitsNulls });
  for await (const page of area.session.pages({ find: area.name(table, "aside"), filter: DIRTY, sort: { _id: 1 } })) {
    for (const document of page) {
      const [reason, column] = ["reason", "column"].map((name) => {
        const field = fieldOf(document, name);
        return field && (driverValue(field) as string);
      });
      const { batch, rejects } = decoder.decode([valueBytes(fieldOf(document, "d")!)]);
      yield { reason: reason!, column, row: rejects[0]?.row ?? rowValues(batch, 0) };
    }
  }
}
