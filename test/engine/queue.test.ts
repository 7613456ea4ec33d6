import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { history } from "../../lib/service/history.ts";
import { startWaiting } from "../../lib/service/queue.ts";
import { UnattendedRig } from "./unattended.ts";

describe("a start with a key", () => {
  it.each([false, true])("makes one run, however many arrive at once or later (queue: %s)", async (queue) => {
    const rig = new UnattendedRig();
    const refs = await Promise.all(Array.from({ length: 6 }, () => rig.request({ key: "k", queue })));
    await rig.finish(rig.launched[0]!);
    await rig.finish(await rig.request({ key: "other" }));
    const again = await rig.request({ key: "k", queue });

    expect(new Set([...refs, again].map(({ runId }) => runId)).size).toBe(1);
    expect(rig.launched.map(({ slot }) => slot)).toEqual([1, 2]);
    expect(await rig.statuses()).toEqual(["succeeded", "succeeded"]);
  });

  it("is refused when it asks for another load than the first did", async () => {
    const rig = new UnattendedRig();
    const asked = { key: "k", variables: { text: "eu" }, plannedAt: "2027-01-01T00:00:00Z" };
    const { runId } = await rig.request(asked);

    for (const other of [{ variables: { text: "us" } }, { plannedAt: "2027-01-02T00:00:00Z" }]) {
      await expect(rig.request({ ...asked, ...other })).rejects.toThrow(`This key started run ${runId}`);
    }
    expect(await rig.request({ ...asked, plannedAt: "2027-01-01T01:00:00+01:00" })).toMatchObject({ runId });
  });

  it("keeps its key free when it is refused", async () => {
    const rig = new UnattendedRig();
    const running = await rig.request();
    await expect(rig.request({ key: "k", variables: { text: "refused" } })).rejects.toThrow("already running");
    await rig.finish(running);

    await rig.finish(await rig.request({ key: "k", variables: { text: "accepted" } }));

    expect(readFileSync(join(rig.home, "out.csv"), "utf8")).toContain("accepted");
  });

  it.each([
    [false, false],
    [false, true],
    [true, false],
    [true, true],
  ])("runs once wherever it dies (queue: %s, repeated late: %s)", async (queue, late) => {
    let step = 0;
    for (; ; step++) {
      const rig = new UnattendedRig();
      if (await rig.survives(step, () => rig.request({ key: "k", queue }))) break;
      rig.launchesAreOverdue = late;
      const { runId } = await rig.request({ key: "k", queue });
      rig.launchesAreOverdue = false;

      expect(rig.launched).toMatchObject([{ runId }]);
      await rig.finish(rig.launched[0]!);
      expect(await rig.statuses()).toEqual(["succeeded"]);
    }
    expect(step).toBeGreaterThan(5);
  });
});

describe("a queued start", () => {
  it("waits as pending, in order, and is not overtaken", async () => {
    const rig = new UnattendedRig();
    const first = await rig.request();
    const [second, third] = [await rig.request({ queue: true }), await rig.request({ queue: true })];
    expect([second.slot, third.slot]).toEqual([0, 0]);
    expect(await rig.statuses()).toEqual(["pending", "pending", "booting"]);
    await expect(rig.service.resume(second.runId)).rejects.toThrow("it is pending");

    await rig.finish(first);
    await expect(rig.request()).rejects.toThrow(`already running as ${second.runId}`);
    await rig.finish(rig.launched[1]!);
    await Promise.all([1, 2, 3].map(() => startWaiting(rig.host, "job")));

    expect(rig.launched.map(({ runId }) => runId)).toEqual([first, second, third].map(({ runId }) => runId));
  });

  it("is listed with its job's runs, page by page", async () => {
    const rig = new UnattendedRig();
    const first = await rig.request();
    await rig.service.stop((await rig.request({ queue: true })).runId);
    await rig.finish(first);
    for (let count = 0; count < 3; count++) await rig.request({ queue: true });
    await rig.service.stop((await rig.request({ queue: true })).runId);
    await rig.request({ queue: true });

    for (const limit of [1, 2, 3, 4]) {
      const statuses: string[] = [];
      let after: string | undefined;
      do {
        const page = await history(rig.host, { job: "job", limit, after });
        statuses.push(...page.items.map(({ status }) => status));
        after = page.next;
      } while (after);
      expect(statuses).toEqual(["pending", "stopped", "pending", "pending", "booting", "stopped", "succeeded"]);
    }
  });

  it("can be stopped while it waits, and then never runs", async () => {
    const rig = new UnattendedRig();
    const first = await rig.request();
    const { runId } = await rig.request({ key: "k", queue: true });

    expect(await rig.service.stop(runId)).toMatchObject({ status: "stopped", resumable: false, error: null });
    await rig.finish(first);
    await rig.request({ key: "k", queue: true });

    expect(rig.launched).toEqual([first]);
    expect(await rig.service.dirty({ runId })).toEqual({ base64: btoa("[]") });
    await expect(rig.service.resume(runId)).rejects.toThrow("never began");
  });

  it("is not lost wherever the start of its turn dies", async () => {
    for (let step = 0; ; step++) {
      const rig = new UnattendedRig();
      const first = await rig.request();
      const { runId } = await rig.request({ queue: true });
      await rig.finish(first);
      if (await rig.survives(step, () => startWaiting(rig.host, "job"))) return expect(step).toBeGreaterThan(4);
      rig.launchesAreOverdue = true;
      expect(["pending", "booting"]).toContain((await rig.service.status(runId)).status);

      await startWaiting(rig.host, "job");

      expect(await rig.finish(rig.launched[1]!)).toMatchObject({ runId, status: "succeeded" });
    }
  });
});
