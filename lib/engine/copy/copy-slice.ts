import { randomUUID } from "node:crypto";
import type { FileRecord, FileTally, FirstSight } from "../../contracts/copy.ts";
import type { Receipt } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { SliceWork } from "../slice.ts";
import type { Turn } from "../turn.ts";
import { eachFile } from "./each-file.ts";

const RECORDS_IN_A_CHUNK = 1000;

/** Copies a split's files until the split or the time ends, and stores a record of each. */
export async function copySlice(turn: Turn, work: SliceWork): Promise<Receipt> {
  const files: FileTally = { written: 0, skipped: 0, failed: 0, records: { name: randomUUID(), chunks: 0 } };
  const pending: FileRecord[] = [];
  let bytesRead = 0;
  const store = async (): Promise<void> => {
    const { records } = files;
    await turn.generation.fileRecords(records.name, records.chunks++).create(pending.splice(0, RECORDS_IN_A_CHUNK));
  };

  const end = await eachFile<FileRecord>(turn, work.design, work, {
    admit: (receiver, incoming, batch) => receiver.admit(incoming, firstSight(turn, work.slice.split, batch)),
    handle: (receiver, file, from) => receiver.copy(file, from),
    async keep(records) {
      for (const record of records) {
        files[record.outcome]++;
        if (record.outcome !== "failed") bytesRead += record.bytes;
        if (pending.push(record) === RECORDS_IN_A_CHUNK) await store();
      }
    },
  });
  if (pending.length > 0) await store();
  return { ...work.slice, rowsRead: 0, rowsWritten: 0, rowsDirty: 0, bytesRead, end, files };
}

function firstSight(turn: Turn, split: number, batch: number): FirstSight {
  return async <Sight>(look: () => Promise<Sight>) => {
    const sight = await turn.generation.firstSight<Sight>(split, batch).getOrCreate(look);
    // A newer run begins only once this slot has its outcome.
    if (await turn.run.outcome(turn.slotNumber)) throw new FerrylineError("transient", "The run has ended.");
    return sight;
  };
}
