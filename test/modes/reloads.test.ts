import { describe, expect, it } from "vitest";
import { runDirty } from "../dirty/support.ts";
import { between, databaseWith, SERVERS } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const TABLES = `CREATE TABLE team (id int PRIMARY KEY, captain int);
  CREATE TABLE player (id int PRIMARY KEY, team int, mentor int); CREATE TABLE goal (id int PRIMARY KEY, player int);`;
const KEYS = `ALTER TABLE team ADD FOREIGN KEY (captain) REFERENCES player (id);
  ALTER TABLE player ADD FOREIGN KEY (team) REFERENCES team (id), ADD FOREIGN KEY (mentor) REFERENCES player (id);
  ALTER TABLE goal ADD FOREIGN KEY (player) REFERENCES player (id) ON DELETE CASCADE;`;
const OLD =
  "INSERT INTO team VALUES (7, 7); INSERT INTO player VALUES (7, 7, 8), (8, 7, 7); INSERT INTO goal VALUES (7, 8);";
const NEW =
  "INSERT INTO team VALUES (1, 2); INSERT INTO player VALUES (1, 1, 2), (2, 1, 1); INSERT INTO goal VALUES (1, 1);";

describe.for(SERVERS)("tables that refer to one another in %s", (engine) => {
  async function league(newRows = NEW, more = "") {
    const [from, to] = [
      await databaseWith("postgres", TABLES + newRows),
      await databaseWith(engine, TABLES + OLD + KEYS + more),
    ];
    const job = (destination: object, tables = ["*"]) => between(from, to, { tables }, destination);
    const contents = async () => [await linesOf(to, "team"), await linesOf(to, "player"), await linesOf(to, "goal")];
    return { job, contents, to, untouched: await contents() };
  }

  it.for(["ample", "tiny, in a Lambda"] as const)(
    "are reloaded through cycles and cascades; deadlines %s",
    async (pace) => {
      const { job, contents } = await league();
      expectCounts((await runDirty(job({ clear: "all" }), pace)).report, 4);
      expect(await contents()).toEqual([["1,2"], ["1,1,2", "2,1,1"], ["1,1"]]);
    },
  );

  it.for([
    ["update", 5, 0, "7,1,1"],
    ["ignore", 4, 1, "7,7,8"],
  ] as const)("are merged with %s", async ([onConflict, written, skipped, seventh]) => {
    const { job, contents } = await league(`${NEW} INSERT INTO player VALUES (7, 1, 1)`);
    expectCounts(await succeeds(job({ onConflict })), written, skipped);
    expect((await contents())[1]).toEqual(["1,1,2", "2,1,1", seventh, "8,7,7"]);
  });

  it("still get no orphan", async () => {
    const orphans = "INSERT INTO player VALUES (3, 1, 99), (4, 5, NULL); INSERT INTO team VALUES (5, 3)";
    const { job, contents, untouched } = await league(NEW + orphans);
    expect(await failureOf(job({ clear: "all" }))).toMatch(/foreign key/);
    expect(await contents()).toEqual(untouched);

    expectCounts(await succeeds({ ...job({ clear: "all" }), dirty: { limit: 9 } }), 4, 0, 3);
    expect(await contents()).toEqual([["1,2"], ["1,1,2", "2,1,1"], ["1,1"]]);
  });

  it("are not cleared where that would reach or strand rows outside the job", async () => {
    const fans = "CREATE TABLE fan (team int, FOREIGN KEY (team) REFERENCES team (id)); INSERT INTO fan VALUES (7)";
    const { job, contents, untouched } = await league(NEW, fans);
    expect(await failureOf(job({ clear: "all" }, ["team", "player"]))).toMatch(/would delete or change rows of goal/);
    expect(await failureOf(job({ clear: { where: "id > 7" } }))).toMatch(/would delete or change rows of goal/);
    expect(await failureOf(job({ clear: "all" }))).toMatch(/fan/);
    expect(await contents()).toEqual(untouched);
  });

  it("are cleared in part where the cascade stays within the clear", async () => {
    const { job, contents } = await league(NEW, "INSERT INTO team VALUES (0, NULL)");
    expectCounts(await succeeds(job({ clear: { where: "id > 0" } })), 4);
    expect(await contents()).toEqual([["0,", "1,2"], ["1,1,2", "2,1,1"], ["1,1"]]);
  });

  it("are not cleared by a load whose winners are all dirty", async () => {
    const to = await databaseWith(
      engine,
      "CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0)); INSERT INTO t VALUES (1, 1)",
    );
    const job = fromCsv("id,n\n2,1\n2,-1\n", to, { clear: "all", onConflict: "update" }, { dirty: { limit: 9 } });
    expect(await failureOf(job)).toMatch(/Every row for t is dirty or skipped/);
    expect(await linesOf(to)).toEqual(["1,1"]);
  });
});
