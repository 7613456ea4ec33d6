import { expect, test } from "vitest";
import { Ledger } from "../../lib/connectors/files/ledger.ts";
import { Marker } from "../../lib/connectors/files/marker.ts";
import type { FileStore } from "../../lib/contracts/file-store.ts";
import type { Job } from "../../lib/job/job.ts";
import { localStore, putAll } from "../files/harness.ts";

const forever = new Promise<void>(() => {});

/** Twins of one publish. Each has its own way of removing a file. */
async function twins() {
  const { store } = localStore();
  await putAll(store, { _SUCCESS: "" });
  const entries: unknown[] = [];
  const ledger = new Ledger({ add: async (entry) => void entries.push(entry), entries: async () => [...entries] });
  const job = { destination: { path: "", successMarker: "_SUCCESS" } } as Job;
  const counts = { removals: 0, writes: 0 };
  const publish = async (around: (remove: () => Promise<void>) => Promise<void> = (remove) => remove()) => {
    const own: Partial<FileStore> = {
      stat: (path) => store.stat(path),
      put: async (...given) => (await store.put(...given)) && Boolean(++counts.writes),
      remove: (paths) => around(() => (counts.removals++, store.remove(paths))),
    };
    const marker = new Marker(own as FileStore, job, ledger, 0);
    await marker.open();
    await marker.finish();
  };
  return { publish, counts, isThere: async () => (await store.stat("_SUCCESS")) !== undefined };
}

function signal() {
  let give!: () => void;
  const given = new Promise<void>((resolve) => (give = resolve));
  return { give, given };
}

test("of calls that race, one removes the old marker and one writes the new", async () => {
  const { publish, counts, isThere } = await twins();
  await Promise.all([publish(), publish(), publish()]);
  expect([counts, await isThere()]).toEqual([{ removals: 1, writes: 1 }, true]);
});

test("a slow call that dies just after removing the old marker does not take the new one", async () => {
  const { publish, counts, isThere } = await twins();
  const [stalled, died] = [signal(), signal()];
  void publish(async (remove) => {
    stalled.give();
    await new Promise((resolve) => setTimeout(resolve, 300));
    await remove();
    died.give();
    await forever;
  });
  await stalled.given;
  await Promise.all([publish(), died.given]);
  expect([counts, await isThere()]).toEqual([{ removals: 1, writes: 1 }, true]);
});

test("a call that was taken for dead puts back the marker that it removed", async () => {
  const { publish, isThere } = await twins();
  const [stalled, overtaken] = [signal(), signal()];
  const slow = publish(async (remove) => {
    stalled.give();
    await overtaken.given;
    await remove();
  });
  await stalled.given;
  await publish();
  overtaken.give();
  await slow;
  expect(await isThere()).toBe(true);
});
