import { expect, it } from "vitest";
import { checkJob, messages } from "../check/checking.ts";
import { Cli } from "../support/cli.ts";
import { databaseWith } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { SQL_ENGINES } from "../support/targets.ts";
import { asNewUser } from "../support/users.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old');";

it("check says how rows merge, and that the user may not update them", async () => {
  const to = await asNewUser(
    "postgres",
    `${TABLE} GRANT CREATE ON SCHEMA public TO $user; GRANT SELECT, INSERT ON t TO $user`,
  );
  const updating = await checkJob(fromCsv("id,v\n1,a\n", to, { onConflict: "update" }));
  expect(updating.tables[0]!.action).toBe("merged by (id): a row whose key is taken updates the table's row");
  expect(messages(updating, "blocked")).toEqual([expect.stringMatching(/UPDATE/)]);
  expect((await checkJob(fromCsv("id,v\n1,a\n", to, { onConflict: "ignore" }))).status).toBe("ready");
});

it.for(SQL_ENGINES)("only a merge without staging needs temporary tables in %s", async (engine) => {
  const grants =
    engine === "postgres"
      ? "REVOKE TEMP ON DATABASE $database FROM PUBLIC; GRANT CREATE ON SCHEMA public TO $user; GRANT ALL ON t TO $user"
      : "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP ON $database.* TO $user";
  const to = await asNewUser(engine, TABLE + grants);
  expectCounts(await succeeds(fromCsv("id,v\n2,a\n", to, { staging: false })), 1);
  expectCounts(await succeeds(fromCsv("id,v\n2,b\n", to, { onConflict: "update" })), 1);
  const merge = fromCsv("id,v\n2,c\n", to, { staging: false, onConflict: "update" });
  expect(await failureOf(merge)).toMatch(/temporary table\. Let the user create those/);
  expect(await linesOf(to)).toEqual(["1,old", "2,b"]);
});

it("copy --upsert merges into a table, and is refused for files", async () => {
  const [to, cli] = [await databaseWith("postgres", TABLE), new Cli()];
  const file = cli.write("t.csv", "id,v\n1,a\n1,b\n2,c\n");
  expectCounts((await cli.json("copy", file, to.url, "--upsert")).report, 2, 1);
  expect(await linesOf(to)).toEqual(["1,b", "2,c"]);
  expect(await cli.json("copy", to.url, "out/", "--upsert")).toMatchObject({ status: 2 });
});
