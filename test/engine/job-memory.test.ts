import { expect, test } from "vitest";
import { LocalStore } from "../../lib/connectors/local/store.ts";
import { RunStore } from "../../lib/store/run-store.ts";
import { collect } from "../files/harness.ts";
import { tempFolder } from "../testbed/index.ts";

test("a run's cursors are kept once, whether it repeats, races, resumes or comes late", async () => {
  const memory = new RunStore(new LocalStore(tempFolder())).memoryOf({ name: "job", destinationNames: ["a"] });
  await memory.add({ runId: "a", slot: 1 }, ["a0"]);
  await Promise.all([2, 2, 3].map((slot) => memory.add({ runId: "a", slot }, ["a0", "a1", "a2"])));
  await memory.add({ runId: "b", slot: 4 }, ["b0"]);
  await memory.add({ runId: "a", slot: 3 }, ["a0", "a1", "a2"]);
  expect(await collect(memory.cursors())).toEqual(["b0", "a2", "a1", "a0"]);
});
