import { randomBytes } from "node:crypto";
import type { Receipt, Slice, SliceInput } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { Sink } from "../../formats/columnar/sink.ts";
import { isBatch, rejectOf } from "../../rows/batch.ts";
import { sendAll } from "../documents/overlap.ts";
import { documentOf, documentsIn, fieldBytes, fieldOf, Type, valueBytes } from "./bson/elements.ts";
import { Encoder } from "./bson/encode.ts";
import type { Plan } from "./design.ts";
import { Code } from "./errors.ts";
import type { WorkArea } from "./work-area.ts";

/** A bad value, a `$` in a name, a document too deep or too large. Any other refusal is not the row's fault. */
const ROW_FAULTS = [2, 15, 52, 53, 55, 56, 57, 10_334];

/** The first eight bytes of the ObjectIds that one attempt made, in hex. The rest count its documents. */
export type Output = { attempt: string };

export function unwrapped({ staged }: Plan, document: Buffer): Buffer {
  return staged === "outer" ? valueBytes(fieldOf(document, "d")!) : document;
}

/** Ids of one attempt are one range, so that a losing attempt's documents are removed by it. */
class Ids {
  readonly prefix: Buffer;
  #count = 0;

  constructor(prefix: Buffer) {
    this.prefix = prefix;
  }

  readonly add = (sink: Sink): void => {
    sink.reserve(12);
    for (let at = 0; at < 8; at++) sink.bytes[sink.length + at] = this.prefix[at]!;
    sink.view.setUint32(sink.length + 8, this.#count++);
    sink.length += 12;
  };
}

/** Like any ObjectId, these begin with their time. */
function publishedIds(): Ids {
  const prefix = randomBytes(8);
  prefix.writeUInt32BE(Math.floor(Date.now() / 1000));
  return new Ids(prefix);
}

/** These sort as the source's rows do, so that of two with one key the first, or the last, can be told. */
function outerIds({ split, sequence }: Slice): Ids {
  const prefix = randomBytes(8);
  prefix.writeUIntBE(split, 0, 3);
  prefix.writeUInt16BE(sequence, 3);
  return new Ids(prefix);
}

interface Parcel {
  documents: Buffer[];
  /** Absent for rows that came as BSON. */
  origin?: { batch: Batch; rows: number[] };
}

export async function stageSlice(area: WorkArea, slice: Slice, input: SliceInput): Promise<Receipt<Output>> {
  const { name, columns, detail: plan } = area.targets[slice.table]!;
  const ids = publishedIds();
  const outer = plan.staged === "outer" ? outerIds(slice) : undefined;
  const encoder = new Encoder(columns as Column[], plan.layout, ids.add);
  const sink = new Sink();
  const wrap = (document: Buffer): Buffer => {
    outer!.add(sink);
    return documentOf([fieldBytes("_id", Type.objectId, sink.drain()), fieldBytes("d", Type.object, document)]);
  };

  async function* parcels(): AsyncIterable<Parcel> {
    for await (const data of input.rows) {
      if (!isBatch(data)) {
        yield { documents: documentsIn(data.encoded) };
        continue;
      }
      const { bytes, rows, rejects } = encoder.encode(data);
      for (const rejected of rejects) await input.reject(rejected);
      yield { documents: documentsIn(bytes), origin: { batch: data, rows } };
    }
  }

  let rowsWritten = 0;
  await sendAll(parcels(), async ({ documents, origin }) => {
    const errors = await area.session.write(
      "insert",
      area.name(slice.table, "open"),
      outer ? documents.map(wrap) : documents,
    );
    // A document that is there already is another attempt's. Settling counts, in case it is not.
    const refused = errors.filter(({ code }) => code !== Code.duplicate);
    for (const { index, code, errmsg } of refused) {
      if (!origin || !ROW_FAULTS.includes(code))
        throw new FerrylineError("refused", `Cannot stage ${name}: ${errmsg}.`);
      await input.reject(rejectOf(origin.batch, origin.rows[index]!, `MongoDB refused the document: ${errmsg}`));
    }
    rowsWritten += documents.length - refused.length;
  });
  const output = { attempt: (outer ?? ids).prefix.toString("hex") };
  return { ...slice, ...(await input.tally()), rowsWritten, output };
}
