import { randomBytes } from "node:crypto";
import type { Load, Receipt, Slice, SliceInput } from "../../contracts/destination.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { Job } from "../../job/job.ts";
import { searchWriting } from "../../job/systems/elasticsearch.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { rejectOf } from "../../rows/batch.ts";
import { sendAll } from "../documents/overlap.ts";
import { failureOf, sendBulk, type Outcome } from "./bulk.ts";
import { wordsOf, type SearchClient } from "./client.ts";
import { conflictsOf, versionOf, type Writer } from "./conflicts.ts";
import { suffixes } from "./dated.ts";
import type { SearchTarget } from "./design.ts";
import { bulkBody, DocumentMaker, type Document } from "./documents.ts";
import { firstVersion, isOwnVersion, NEWER, type Ledger, type Output } from "./ledger.ts";
import { ensureIndex } from "./mappings.ts";

/** Amazon's smaller instances take 10 MB in a request. */
const BULK_BYTES = 2 * 1024 * 1024;
/** For an action's own line. */
const ACTION_BYTES = 100;
const MOST_RESERVED = 200_000;
const ROW_FAULTS =
  /^(mapper|document_parsing|strict_dynamic_mapping|illegal_argument|routing_missing|not_x_content|script|fail_processor|version_conflict)/;

export function keylessId(attempt: string, ordinal: number): string {
  return attempt + ordinal.toString(36).padStart(7, "0");
}

/** One attempt at a slice. Its documents show as they are written. */
export class SliceWriter {
  readonly #client: SearchClient;
  readonly #job: Job;
  readonly #ledger: Ledger;
  readonly #load: Load;
  readonly #slice: Slice;
  readonly #input: SliceInput;
  readonly #target: SearchTarget;
  readonly #attempt = randomBytes(8).toString("hex");
  readonly #ensured = new Set<string>();
  #ids = 0;
  #reserved = 0;
  #rowsWritten = 0;
  #rowsSkipped = 0;

  constructor(client: SearchClient, job: Job, ledger: Ledger, load: Load, slice: Slice, input: SliceInput) {
    this.#client = client;
    this.#job = job;
    this.#ledger = ledger;
    this.#load = load;
    this.#slice = slice;
    this.#input = input;
    this.#target = load.targets[slice.table] as SearchTarget;
  }

  async write(): Promise<Receipt<Output>> {
    const writer = await this.#writer();
    await sendAll(this.#parcels(), (documents) => this.#send(writer, documents), this.#target.direct!.inSequence);
    const counts = { rowsWritten: this.#rowsWritten, rowsSkipped: this.#rowsSkipped };
    const receipt = { ...this.#slice, ...(await this.#input.tally()), ...counts, output: { attempt: this.#attempt } };
    await this.#ledger.add({ receipt: { ...receipt, generation: this.#load.generation } });
    return receipt;
  }

  async #writer(): Promise<Writer> {
    const first = firstVersion(this.#load.runId);
    if (!this.#target.detail.looksFirst.forRepeats) return { first };
    await this.#ledger.add({
      turn: { attempt: this.#attempt, generation: this.#load.generation, sequence: this.#slice.sequence },
    });
    const all = await this.#ledger.all("turn");
    return { first, turns: { all, own: all.findIndex(({ attempt }) => attempt === this.#attempt) } };
  }

  async *#parcels(): AsyncIterable<Document[]> {
    const { dated } = this.#target.detail;
    const newId = (): string => keylessId(this.#attempt, this.#ids++);
    const maker = new DocumentMaker(this.#target, newId, dated && (await suffixes(dated.every, this.#job.timeZone)));
    const mostBytes = Math.min(BULK_BYTES, (this.#input.bufferBytes ?? Infinity) / 3);
    let [parcel, bytes]: [Document[], number] = [[], 0];
    for await (const batch of this.#input.rows as AsyncIterable<Batch>) {
      const { documents, rejects } = maker.make(batch);
      for (const rejected of rejects) await this.#input.reject(rejected);
      await this.#makeRoomFor(documents);
      for (const document of documents) {
        parcel.push(document);
        if ((bytes += document.source.length + ACTION_BYTES) < mostBytes) continue;
        yield parcel;
        [parcel, bytes] = [[], 0];
      }
    }
    if (parcel.length > 0) yield parcel;
  }

  async #makeRoomFor(documents: Document[]): Promise<void> {
    const { detail } = this.#target;
    if (this.#ids > this.#reserved) {
      const to = this.#ids + Math.min(4 * this.#ids, MOST_RESERVED);
      await this.#ledger.add({
        reserved: { attempt: this.#attempt, table: this.#slice.table, from: this.#reserved, to },
      });
      this.#reserved = to;
    }
    for (const { index } of detail.dated ? documents : []) {
      if (this.#ensured.has(index)) continue;
      await ensureIndex(this.#client, index, detail, this.#job.destination.create !== "never");
      this.#ensured.add(index);
    }
  }

  async #send(writer: Writer, given: Document[]): Promise<void> {
    const { onConflict } = this.#job.destination;
    const { detail } = this.#target;
    const looks = detail.looksFirst.forOld || detail.looksFirst.forRepeats;
    const conflicts = looks ? await conflictsOf(this.#client, detail, writer, given) : [];
    for (const [place, conflict] of conflicts.entries()) {
      if (conflict && onConflict === "ignore") this.#rowsSkipped++;
      else if (conflict) await this.#reject(given[place]!, conflict, this.#target.columns[detail.key[0]!]!.name);
    }
    const documents = given.filter((_, place) => !conflicts[place]);
    const version = onConflict === "update" ? undefined : versionOf(writer);
    const { pipeline } = valuesOf(searchWriting, this.#job.destination);
    await this.#input.mandate?.confirm();
    const outcomes = await sendBulk(this.#client, documents, (some) => bulkBody(some, version), pipeline);
    for (const [place, outcome] of outcomes.entries()) {
      if (outcome.error) await this.#refused(writer, documents[place]!, outcome);
      // A pipeline may drop a document. An update that changes nothing has the same result.
      else if (outcome.result === "noop" && version !== undefined) this.#rowsSkipped++;
      else this.#rowsWritten++;
    }
  }

  async #refused({ first }: Writer, document: Document, outcome: Outcome): Promise<void> {
    const { type = "", reason = "" } = outcome.error!;
    const current = /^\[.*version conflict, current version \[(\d+)\]/s.exec(reason)?.[1];
    // A later attempt has written it.
    if (current && isOwnVersion(Number(current), first)) return void this.#rowsWritten++;
    if (current) return this.#reject(document, `the document with this id ${NEWER}`, undefined);
    if (!ROW_FAULTS.test(type) || /^pipeline with id|^Limit of total fields/.test(reason))
      throw failureOf(this.#client, outcome);
    const field = /field \[(.+?)\]/.exec(reason)?.[1];
    const column = this.#target.columns.find((each) => each!.name === field)?.name;
    await this.#reject(document, `the index refused the document: ${wordsOf(outcome.error!)}`, column);
  }

  #reject({ batch, row }: Document, reason: string, column: string | undefined): Promise<void> {
    return this.#input.reject(rejectOf(batch, row, reason, column));
  }
}
