import { randomBytes } from "node:crypto";
import { expect, it, onTestFailed } from "vitest";
import { deadlines } from "../engine/rig.ts";
import { copies, copyJob, digests, digestsIn, folder, MARKER, recordsOf } from "../files/copying.ts";
import { dealt, Random, seeds } from "./random.ts";
import { UnrulyRig } from "./unruly-rig.ts";

const KEY = { key: "${env:KEY}" };
const FILES = {
  ...Object.fromEntries(
    Array.from({ length: 6 }, (_, index) => [`in/${index % 2}/${index}`, randomBytes(index * 500)]),
  ),
  "in/large": randomBytes(900_000),
  "in/same": "same",
};

const schedules = seeds(12).map((seed) => ({
  seed,
  duplicates: dealt(["replace", "skip", "abandon"], seed, "duplicates"),
  pace: dealt(["ample", "tiny"] as const, seed, "file deadlines"),
  encrypts: seed % 4 === 0,
}));

it.for(schedules)("schedule $seed copies every file once; $duplicates, deadlines $pace", async (schedule) => {
  const { seed, duplicates, pace, encrypts } = schedule;
  const random = new Random(`files ${seed}`);
  const from = await folder(FILES);
  const there =
    duplicates === "abandon" || encrypts ? {} : { "out/same": "same", "out/large": "old", "out/0/2": "old" };
  const skipped = duplicates === "skip" && !encrypts ? 1 : 0;

  for (let faults = 0; faults === 0;) {
    const to = await folder({ ...there, "out/_SUCCESS": "" });
    const rig = new UnrulyRig(random);
    rig.deadline = deadlines[pace];
    rig.environment.KEY = "5a".repeat(32);
    onTestFailed(() => console.error(`Schedule ${seed} met:`, rig.fired));
    const destination = { duplicates, ...(encrypts && { encrypt: KEY }) };

    const ref = await rig.start(copyJob(from, to, { destination, splitSize: "256KB", retries: { split: 8 } }));
    let report = await rig.finish(ref);
    while (report.status === "stopped" && random.chance(0.7)) report = await rig.resume(ref);
    rig.calm();
    if (report.status === "stopped") await rig.service.discard(ref.runId);
    await rig.drain();
    expect(await to.leftovers()).toEqual([]);
    faults = rig.fired.length;

    const decrypted = encrypts ? await folder() : to;
    const source = { path: "out/", files: ["!_SUCCESS"], decrypt: KEY };
    if (encrypts) await copies(copyJob(to, decrypted, { source, destination: { allowEmpty: true } }), rig);
    const found = await digestsIn(decrypted);
    if (report.status === "stopped") {
      const whole = [digests(FILES, "in/"), digests(there, "out/"), MARKER].flatMap((set) => Object.entries(set));
      for (const file of Object.entries(found)) expect(whole).toContainEqual(file);
      if (report.filesWritten > 0) expect(await to.store.stat("out/_SUCCESS")).toBeUndefined();
      continue;
    }
    expect(report).toMatchObject({ error: null, filesWritten: 8 - skipped, filesSkipped: skipped, bytesRead: 907_504 });
    expect(found).toEqual({ ...digests(FILES, "in/"), ...MARKER });
    expect(await to.store.stat("out/_SUCCESS")).toBeDefined();
    const recorded = (await recordsOf(rig, ref.runId)).map((record) => "md5" in record && record.md5);
    expect(recorded.sort()).toEqual(Object.values(digests(FILES)).sort());
  }
});
