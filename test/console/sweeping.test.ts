import { expect, it, onTestFinished, vi } from "vitest";
import { localBackend } from "../../cli/local/backend.ts";
import { sweep } from "../../lib/service/sweep.ts";
import { Cli } from "../support/cli.ts";

vi.mock("../../lib/service/sweep.ts", { spy: true });

it("sweeps once for a group, after its last run", async () => {
  const cli = new Cli();
  cli.write("in.csv", "id\n1\n");
  vi.stubEnv("FERRYLINE_HOME", `${cli.folder}/.ferryline`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const backend = localBackend(new URL("../../dist/cli/worker-thread.js", import.meta.url));
  for (const name of ["a", "b", "c"]) {
    const document = { group: "all", source: { link: "./in.csv" }, destination: { link: `./${name}.jsonl` } };
    await backend.operations.saveJob({ name, document, baseFolder: cli.folder });
  }
  const seen = [];
  for (const started of (await backend.operations.startGroup({ name: "all" })).items) {
    if ("error" in started) throw new Error(started.error);
    await backend.follow(started, { progress() {}, notice() {} });
    seen.push([(await backend.operations.status(started.runId)).status, vi.mocked(sweep).mock.calls.length]);
  }
  expect(seen).toEqual([
    ["succeeded", 0],
    ["succeeded", 0],
    ["succeeded", 1],
  ]);
});
