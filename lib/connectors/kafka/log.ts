import type { OpenLink } from "../../contracts/connector.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { RangeReading } from "../../formats/format.ts";
import type { SourceOptions } from "../../job/job.ts";
import { kafkaSource } from "../../job/systems/kafka.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { batchOf } from "../../rows/batch.ts";
import type { Entries, Extent, Log, Shape, Stretch } from "../streams/log.ts";
import { lengthOf } from "../streams/stretches.ts";
import { Cluster } from "./cluster.ts";
import { partColumn, type Part, type PartColumn } from "./metadata.ts";
import { batchesIn, valueOf, type Message } from "./records.ts";
import { csvValues, decodeValues, jsonValues, type ValueFormat } from "./values.ts";

/** In place of a time, in a request for offsets. The end is that of the committed transactions. */
const FIRST = -2;
const END = -1;
const FETCH_BYTES = 4 * 1024 * 1024;
/** So many messages are decoded at once. Each group learns their keys anew, so it spans several batches. */
const GROUP_BYTES = 1024 * 1024;
const MOST_EMPTY_FETCHES = 10;
/** What a message costs besides its key and value. */
const MESSAGE_BYTES = 16;
const EMPTY = "the message has no value. To leave such messages out, set source.kafka.emptyMessages: skip";

export class KafkaLog implements Log {
  readonly words = { log: "topic", partition: "partition", entries: "messages", options: "source.kafka" };
  readonly metadata: Column[];
  readonly #cluster: Cluster;
  readonly #options: Awaited<ReturnType<typeof kafkaSource.resolve>>;
  readonly #parts: PartColumn[];
  #format: Promise<ValueFormat> | undefined;

  constructor(link: OpenLink, source: SourceOptions) {
    this.#cluster = new Cluster(link);
    this.#options = valuesOf(kafkaSource, source);
    const { metadata, format, asText } = this.#options;
    const parts: Part[] = format === "binary" ? [...metadata, "value"] : metadata;
    this.#parts = parts.map((part) => partColumn(part, asText));
    this.metadata = this.#parts.map(({ column }) => column);
  }

  async shape(): Promise<Shape> {
    return (await this.#valueFormat())?.shape ?? { columns: [], typed: true };
  }

  identity(): Promise<string> {
    return Promise.resolve(`kafka ${this.#cluster.id}`);
  }

  names(): Promise<string[]> {
    return this.#cluster.topics();
  }

  async extents(topic: string): Promise<Extent[] | undefined> {
    const partitions = await this.#cluster.partitions(topic);
    if (!partitions) return undefined;
    const { from, before, fromOffset, beforeOffset } = this.#options;
    const at = async (time: number | undefined): Promise<Map<number, bigint> | undefined> =>
      time === undefined ? undefined : this.#cluster.offsets(topic, partitions, time);
    // The end comes before the times, so that "no message that late" holds for all before it.
    const [firsts, ends] = [await at(FIRST), await at(END)];
    const [froms, befores] = [await at(from && Math.max(from, 0)), await at(before && Math.max(before, 0))];
    return partitions.map((partition) => {
      const end = ends!.get(partition)!;
      const bound = (found: bigint | undefined, given: number | undefined): bigint | undefined =>
        given === undefined ? (found === -1n ? end : found) : BigInt(given);
      return {
        partition,
        first: firsts!.get(partition)!,
        end,
        from: bound(froms?.get(partition), fromOffset),
        before: bound(befores?.get(partition), beforeOffset),
      };
    });
  }

  cut(_: string, stretch: Stretch, parts: number): Promise<string[]> {
    const stride = Math.ceil(lengthOf(stretch) / parts);
    const count = Math.ceil(lengthOf(stretch) / stride) - 1;
    return Promise.resolve(
      Array.from({ length: count }, (_, index) => String(Number(stretch.from) + (index + 1) * stride)),
    );
  }

  async *read(topic: string, stretch: Stretch, reading: RangeReading): AsyncIterable<Entries> {
    const stepBytes = Math.min(reading.stepBytes, GROUP_BYTES);
    let [group, bytes]: [Message[], number] = [[], 0];
    for await (const messages of this.#messages(topic, stretch, Math.min(2 * reading.stepBytes, FETCH_BYTES))) {
      for (const message of messages) {
        if (bytes >= stepBytes) {
          yield* this.#entries(topic, stretch, group, String(message.offset), reading);
          [group, bytes] = [[], 0];
        }
        group.push(message);
        bytes += message.keyLength + message.valueLength + MESSAGE_BYTES;
      }
    }
    yield* this.#entries(topic, stretch, group, stretch.to, reading);
  }

  close(): void {
    this.#cluster.close();
  }

  #valueFormat(): Promise<ValueFormat> | undefined {
    const { format, json = {}, csv } = this.#options;
    if (format === "binary") return undefined;
    return (this.#format ??= format === "csv" ? csvValues(csv!) : jsonValues(json));
  }

  async *#messages(topic: string, { partition, from, to }: Stretch, fetchBytes: number): AsyncIterable<Message[]> {
    const end = Number(to);
    for (let offset = Number(from), emptyFetches = 0; offset < end;) {
      const start = offset;
      const fetched = await this.#cluster.fetch(topic, partition, start, fetchBytes);
      const place = (): string => `partition ${partition} of ${topic} at offset ${offset}`;
      try {
        for await (const batch of batchesIn(fetched)) {
          // A batch comes whole, whatever offset was asked for.
          yield batch.messages.filter((message) => message.offset >= offset && message.offset < end);
          if ((offset = Math.max(offset, batch.end)) >= end) return;
        }
      } catch (error) {
        throw new FerrylineError("refused", `Cannot read the record batch in ${place()}: ${(error as Error).message}.`);
      }
      emptyFetches = offset > start || fetched.clientSideThrottleTime > 0 ? 0 : emptyFetches + 1;
      if (emptyFetches === MOST_EMPTY_FETCHES) {
        throw new FerrylineError(
          "transient",
          `The broker gives nothing of ${place()}, though the run must read up to ${end}.`,
        );
      }
    }
  }

  async *#entries(
    topic: string,
    { partition }: Stretch,
    group: Message[],
    next: string,
    reading: RangeReading,
  ): AsyncIterable<Entries> {
    const format = await this.#valueFormat();
    const reject = (message: Message, reason: string, column?: string): Promise<void> =>
      reading.reject({
        column,
        reason: `${reason} (partition ${partition}, offset ${message.offset})`,
        row: valueOf(message)?.toString() ?? "",
      });
    const kept: Message[] = [];
    for (const message of group) {
      const unfit = this.#parts.find((part) => part.fits?.(message) === false)?.column;
      if (format && message.valueLength <= 0) {
        if (this.#options.emptyMessages === "skip") reading.skip?.(1);
        else await reject(message, EMPTY);
      } else if (!unfit) kept.push(message);
      else if (unfit.type.kind !== "text") await reject(message, "the time is after the year 9999", unfit.name);
      else await reject(message, "the value is not valid UTF-8. Set source.kafka.asText: false", unfit.name);
    }

    const { parts, rejects } =
      format && kept.length > 0
        ? await decodeValues(
            format,
            `partition ${partition} of ${topic} from offset ${kept[0]!.offset}`,
            kept,
            reading.isDocument,
          )
        : {
            parts: [
              {
                batch: batchOf(
                  kept.map(() => []),
                  0,
                ),
                columns: undefined,
                messages: kept,
              },
            ],
            rejects: [],
          };
    for (const { message, reason, column } of rejects) await reject(message, reason, column);
    for (const { batch, columns, messages } of parts)
      yield { batch, columns, metadata: this.#metadataOf(messages, partition) };
    yield { batch: batchOf([], 0), next };
  }

  #metadataOf(messages: Message[], partition: number): Batch | undefined {
    if (this.#parts.length === 0) return undefined;
    const rows = messages.map((message) => this.#parts.map((part) => part.textOf(message, partition)));
    return batchOf(rows, this.#parts.length);
  }
}
