import type { FileStore } from "../contracts/file-store.ts";
import type { Engine, Limits } from "../engine/engine.ts";
import { RunStore } from "../store/run-store.ts";
import { connectorFor } from "./connectors.ts";
import { openLink, readKey, type Keyring } from "./credentials.ts";
import { tuneCollector } from "./memory.ts";

/** Hands the engine its run store and its connectors. */
export function createEngine(state: FileStore, keyring: Keyring, limits: Limits): Engine {
  tuneCollector();
  const store = new RunStore(state);
  const openFiles: Engine["openFiles"] = async (link) =>
    (await connectorFor(link)).files!(await openLink(link, "destination", keyring));
  return {
    store,
    limits,
    readSecret: (reference) => readKey(reference, keyring),
    async openSource(job) {
      const { link, shards } = job.source;
      const connector = await connectorFor(link);
      const memory = store.memoryOf(job);
      if (!shards) return connector.source(await openLink(link, "source", keyring), job, memory, openFiles);
      const { ShardedSource } = await import("../connectors/shards/source.ts");
      return new ShardedSource(connector, job, memory, (shard) => openLink(shard, "source", keyring));
    },
    async *encodeCsv(columns, rows) {
      yield* (await import("../formats/csv/format.ts"))
        .csvFormat({})
        .encode(columns, rows, { reject: ({ reason }) => Promise.reject(new Error(reason)) });
    },
    openFiles,
    async openReadBack(job) {
      const { link } = job.destination;
      return (await connectorFor(link)).readBack(await openLink(link, "destination", keyring), job, openFiles);
    },
    async openDestination(job, journal) {
      const { link } = job.destination;
      return (await connectorFor(link)).destination(
        await openLink(link, "destination", keyring),
        job,
        journal,
        openFiles,
      );
    },
  };
}
