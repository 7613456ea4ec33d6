import type { Connector, OpenLink } from "../../contracts/connector.ts";
import type { Job } from "../../job/job.ts";
import { redis, redisReading, redisWriting } from "../../job/systems/redis.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { systemOf } from "../../job/systems/systems.ts";
import { KeyedDestination } from "../keyed/destination.ts";
import { KeyedReadBack } from "../keyed/read-back.ts";
import { KeyedSource } from "../keyed/source.ts";
import { RedisReader } from "./reader.ts";
import { Session } from "./session.ts";
import { RedisWriter } from "./writer.ts";

function writerFor(link: OpenLink, job: Job): RedisWriter {
  return new RedisWriter(new Session(link), valuesOf(redisWriting, job.destination));
}

function readerFor(link: OpenLink, { source, destination }: Job): RedisReader {
  const options = valuesOf(redisReading, source);
  const keepsForGood =
    systemOf(destination.link) === redis && valuesOf(redisWriting, destination).ttlSeconds === undefined;
  return new RedisReader(new Session(link), { ...options, refusesExpiring: keepsForGood && !options.dropExpiries });
}

export const connector: Connector = {
  source: (link, job) => new KeyedSource(readerFor(link, job), job),

  destination: (link, job, journal) => new KeyedDestination(writerFor(link, job), job, journal),

  readBack(link, job) {
    const writer = writerFor(link, job);
    const { type, valueSeparator, nullText } = writer.options;
    const reader = new RedisReader(new Session(link), { ...writer.options, key: [] });
    return Promise.resolve(
      new KeyedReadBack(reader, writer, job, async ({ detail: { own, stored, fields } }) => {
        const names = stored.map((column) => fields[column]!);
        const layout = { ...own, type, isOnlyType: false, names, valueSeparator, nullText };
        return reader.measure(layout, await reader.sample(own.prefix));
      }),
    );
  },
};
