import { describe, expect, it } from "vitest";
import { ITEMS, patiently } from "../support/items.ts";
import { expectComplete, expectNoLeftovers, expectUntouched } from "../support/outcomes.ts";
import { folderTarget, SQL_ENGINES, tableTarget, type Target } from "../support/targets.ts";
import { frozenAt } from "./intercept.ts";
import { deadlines } from "./rig.ts";
import { stagedRun } from "./runs.ts";
import { slowDown } from "./slow-down.ts";

const VERDICT = /^execute UPDATE .* SET amount = -1/;

async function workTableOf(target: Target): Promise<string> {
  return (await target.leftovers()).find((name) => name.endsWith("_0"))!;
}

describe.for(SQL_ENGINES)("publishing to %s", (engine) => {
  it.for([
    ["emptied, as by a crash", "clear", "TRUNCATE TABLE"],
    ["dropped", "clear", "DROP TABLE"],
    ["dropped just before its rename", "new table", "DROP TABLE"],
  ] as const)("loads everything again when the work table was %s", async ([, mode, harm]) => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, mode));
    const goOn = await frozenAt(/^put .*verdict/, () => rig.finish(ref));
    await target.place.query(`${harm} ${await workTableOf(target)}`);

    const report = await goOn();

    await expectComplete(target, report);
    expect(report.notes).toContainEqual(expect.stringContaining("Staged rows were lost"));
  });

  it("finishes in the server after its client has gone", async () => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, "keyless append"));
    const hurry = await slowDown(target.place, "CREATE TRIGGER slow AFTER INSERT ON items");
    rig.deadline = deadlines["tiny, in a Lambda"];

    expect(await rig.advance(ref)).toMatchObject({ action: "wait" });
    expect(await rig.advance(ref)).toMatchObject({ action: "wait" });
    await expectUntouched(target);
    await hurry();

    await expect.poll(() => target.visible(), patiently).toEqual(target.complete);
    expect(await rig.finish(ref)).toMatchObject({ status: "succeeded" });
    expect(await target.visible()).toEqual(target.complete);
    expect((await target.leftovers()).filter((name) => name.includes("ferryline"))).toEqual([]);
  });

  it.for(["ample", "ample, in a Lambda"] as const)("waits out a lock on the table; deadlines %s", async (pace) => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, "clear"));
    const blocker = await target.place.connect();
    await blocker.query(engine === "postgres" ? "BEGIN; LOCK TABLE items IN SHARE MODE" : "LOCK TABLES items READ");
    rig.deadline = deadlines[pace];

    expect(await rig.advance(ref)).toMatchObject({ action: "wait" });
    await expectUntouched(target);
    await blocker.close();

    await expectComplete(target, await rig.finish(ref));
  });

  it("does nothing when a stop reaches the verdict first", async () => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, "clear"));
    const goOn = await frozenAt(VERDICT, () => rig.finish(ref));
    rig.crash(ref);

    expect(await rig.service.stop(ref.runId)).toMatchObject({ status: "stopped", rowsWritten: 0, resumable: true });

    expect(await goOn()).toMatchObject({ status: "stopped" });
    await expectUntouched(target);
    await expectComplete(target, await rig.resume(ref));
  });

  it("succeeds when it reaches the verdict before a stop", async () => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, "clear"));
    const publish = await frozenAt(/^execute DELETE FROM .*items/, () => rig.finish(ref));
    rig.crash(ref);
    const stop = await frozenAt(/^execute UPDATE .* SET amount = 1/, () => rig.service.stop(ref.runId));

    const [stopped, published] = await Promise.all([stop(), publish()]);

    await expectComplete(target, published);
    expect(stopped).toEqual(published);
  });

  it("leaves alone a table that someone else created meanwhile, and can be resumed once that is gone", async () => {
    const { target, rig, ref } = await stagedRun(await tableTarget(engine, "new table"));
    await target.place.query("CREATE TABLE items (id integer, note text)");

    const report = await rig.finish(ref);

    expect(report).toMatchObject({ status: "failed", error: expect.stringMatching(/items.*Nothing was published\.$/) });
    expect(await target.visible()).toEqual([]);
    await target.place.query("DROP TABLE items");
    await expectComplete(target, await rig.resume(ref));
  });

  it.for(["ample", "ample, in a Lambda"] as const)(
    "refuses a table that had to be empty and no longer is; deadlines %s",
    async (pace) => {
      const target = await tableTarget(engine, "keyless append");
      await target.place.query("DELETE FROM items");
      const { rig, ref } = await stagedRun({ ...target, options: { requireEmpty: true } });
      await target.place.query("INSERT INTO items VALUES (0, 'old')");
      rig.deadline = deadlines[pace];

      expect((await rig.finish(ref)).error).toMatch(/items was given rows during the run/);

      await expectUntouched(target);
      await target.place.query("DELETE FROM items");
      await expectComplete({ ...target, complete: ITEMS }, await rig.resume(ref));
    },
  );

  it("does not let a late call bring back the work tables", async () => {
    const { target, rig, ref, job } = await stagedRun(await tableTarget(engine, "clear"));
    await rig.service.stop(ref.runId);
    const next = await rig.start(job);
    const late = await frozenAt(/^execute BEGIN$/, () => rig.advance(next));
    const report = await rig.finish(next);

    await late();

    await expectComplete(target, report);
  });
});

it("builds a PostgreSQL key in the server after its client has gone", async () => {
  const { target, rig, ref } = await stagedRun(await tableTarget("postgres", "new table"));
  const hurry = await slowDown(
    target.place,
    "CREATE EVENT TRIGGER slow ON ddl_command_end WHEN TAG IN ('ALTER TABLE')",
  );
  const keys = () =>
    target.place.query(
      "SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid::regclass::text ~ '(items|_0)$'",
    );
  rig.deadline = deadlines["tiny, in a Lambda"];

  expect(await rig.advance(ref)).toMatchObject({ action: "wait" });
  expect(await keys()).toEqual([]);
  await hurry();

  await expect.poll(keys, patiently).toHaveLength(1);
  expect(await rig.finish(ref)).toMatchObject({ status: "succeeded" });
  expect([await keys(), await target.visible()]).toEqual([[["items_pkey"]], target.complete]);
});

it("never calls a resumed run stopped while the slot before it may still publish", async () => {
  const { target, rig, ref } = await stagedRun(folderTarget());
  const late = await frozenAt(/^put .*publishing/, () => rig.advance(ref));
  rig.crash(ref);
  rig.crash(await rig.service.resume(ref.runId));

  const report = await rig.service.stop(ref.runId);
  await late();

  await expectComplete(target, report);
});

it("calls off the workers of a repeated load when a stop comes", async () => {
  const { target, rig, ref } = await stagedRun(await tableTarget("postgres", "clear"));
  await target.place.query(`TRUNCATE ${await workTableOf(target)}`);
  const [split] = await rig.nextSplits(ref);
  const stop = rig.service.stop(ref.runId);
  await expect.poll(() => rig.engine.store.run(ref.runId).slot(ref.slot).stopRequest.get(), patiently).toBe(true);

  expect(await rig.move(split!)).toEqual({ action: "halt" });

  expect(await rig.finish(ref)).toMatchObject({ status: "stopped" });
  await stop;
  await rig.service.discard(ref.runId);
  await expectUntouched(target);
  await expectNoLeftovers(target);
});
