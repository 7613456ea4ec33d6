import { expect, test } from "vitest";
import { numbers } from "../dirty/support.ts";
import { Rig } from "../engine/rig.ts";
import { Cli } from "../support/cli.ts";
import { databaseWith, rowsIn } from "../support/databases.ts";
import { openSource, readAll } from "../support/open-ends.ts";
import { succeeds } from "../support/run-job.ts";
import { certificate } from "../testbed/certificate.ts";
import { tempFolder } from "../testbed/index.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { gateway } from "./gateway.ts";
import { search } from "./place.ts";

const job = (from: { url: string; prefix: string }, to: { url: string }, elasticsearch = {}) => ({
  source: { link: from.url, table: `${from.prefix}t`, elasticsearch },
  destination: { link: to.url, table: "t" },
});
const SHARDED = { settings: { number_of_shards: 3 } };
const numbered = (count: number) => numbers(count).map((n): [object, object] => [{ _id: String(n) }, { n }]);

export function describeReading(): void {
  test("gives every digit, and flattens nested fields on request", async () => {
    const [from, to, flat] = [await search(), await databaseWith("postgres"), await databaseWith("mysql")];
    await from.put("t", [
      [
        { _id: "a" },
        '{"big":9007199254740993,"n":0.12345678901234567890123,"at":"2024-02-29T23:59:59Z","user":{"name":"é\\n","geo":{"x":1}},"sort":[1,2]}',
      ],
    ]);
    const verifier = await loaded(job(from, to));
    expect(await rowsIn(to)).toEqual([
      [
        "a",
        "9007199254740993",
        "0.12345678901234567890123",
        "2024-02-29 23:59:59+00",
        '{"name":"é\\n","geo":{"x":1}}',
        "[1,2]",
      ],
    ]);
    expect(await verifier.table()).toMatchObject(MATCH);
    await succeeds(job(from, flat, { flatten: true, fields: ["user.*"], meta: [] }));
    expect(await flat.query("SELECT `user.name`, `user.geo.x` FROM t")).toEqual([["é\n", "1"]]);
  });

  test("reads what a query or an alias selects, with variables as values", async () => {
    const from = await search();
    await from.put(
      "all",
      [
        { s: "a OR b", n: 1 },
        { s: "a", n: 2 },
        { s: "b", n: 3 },
        { s: "a", n: 9 },
      ],
      {
        mappings: { properties: { s: { type: "keyword" } } },
        aliases: { [`${from.prefix}t`]: { filter: { range: { n: { lt: 9 } } } } },
      },
    );
    for (const [query, wanted] of [
      ["s:${v}", "1"],
      ["s:a", "2"],
      [{ term: { s: "${v}" } }, "1"],
    ] as const) {
      const to = await databaseWith("postgres");
      await succeeds({ ...job(from, to, { query }), variables: { v: "a OR b" } });
      expect(await to.query("SELECT n FROM t")).toEqual([[wanted]]);
    }
  });

  test("reads one point in time, loses no late field, and lets go of the point", async () => {
    const [from, to, rig] = [await search(), await databaseWith("postgres"), new Rig()];
    await from.put("t", [...numbered(900), [{ _id: "901" }, { n: 901, late: true }]], SHARDED);
    await succeeds({ ...job(from, to), splitSize: "8KB" });
    expect(await to.query("SELECT count(*), count(late) FROM t")).toEqual([["901", "1"]]);

    const ref = await rig.start({
      ...job(from, to, { fields: ["n"] }),
      destination: { link: to.url, table: "held" },
      splitSize: "8KB",
    });
    const rest = await rig.moveFirst(ref);
    await from.ask("POST", `${from.path("t")}/_delete_by_query?refresh=true`, { query: { range: { n: { lt: 500 } } } });
    await rig.moveAll(rest);
    expect(await rig.finish(ref)).toMatchObject({ error: null, consistency: "snapshot" });
    expect(await to.query("SELECT count(*), sum(n) FROM held")).toEqual([["901", "406351"]]);
    expect((await from.ask("GET", `${from.path("t")}/_stats/search`))._all.total.search.point_in_time_current).toBe(0);
  });

  test.for(["7.10.2", "8.15.0"])(
    "reads each document once from a server that answers as Elasticsearch %s",
    async (number) => {
      const from = await search();
      await from.put("t", numbered(500), SHARDED);
      const paths: string[] = [];
      const url = await gateway(from.origin, async (request, forward) => {
        paths.push(request.path);
        if (request.path === "/") return [200, JSON.stringify({ version: { number } })];
        if (!request.path.includes("/_pit")) return forward(request);
        const path = request.path.replace("/_pit", "/_search/point_in_time");
        const [status, body] = await forward({ ...request, path, body: request.body.replace('"id"', '"pit_id"') });
        return [status, body.replace('"pit_id"', '"id"')];
      });
      const { source, table } = await openSource({ url }, { table: `${from.prefix}t` });
      const { rows } = await readAll(source, table, 5000);
      expect(rows.map(([, n]) => Number(n)).sort((a, b) => a - b)).toEqual(numbers(500));
      expect(paths).toContain(number === "7.10.2" ? "/_search/scroll" : "/_pit");
    },
  );

  test("logs in over TLS, with a password or an API key", async () => {
    const from = await search();
    await from.put("t", numbered(1));
    const { pem: ca, ...files } = certificate(tempFolder());
    const known = [`Basic ${btoa("app:p@ss")}`, "ApiKey a2V5"];
    const url = await gateway(
      from.origin,
      (request, forward) => (known.includes(request.authorization!) ? forward(request) : [401, "{}"]),
      files,
    );
    const open = (link: object) => openSource(link, { table: `${from.prefix}t` });
    const asUser = url.replace("//", "//app:p%40ss@");
    for (const link of [
      { url: asUser, ca },
      { url, password: "a2V5", tls: "unverified" },
    ])
      expect((await open(link)).table.key).toEqual(["_id"]);
    await expect(open({ url: asUser, tls: "verify" })).rejects.toThrow("not trusted");
    await expect(open({ url, password: "other", ca })).rejects.toThrow("Check the user and password");
  });

  test("the command copies several indexes, an empty one too", async () => {
    const [from, to] = [await search(), await databaseWith("mysql")];
    await from.put("a", numbered(3));
    await from.put("b", [], { mappings: { properties: { x: { type: "long" } } } });
    expect((await new Cli().json("copy", from.url, to.url, "--table", `${from.prefix}*`)).report).toMatchObject({
      error: null,
      rowsWritten: 3,
    });
    expect(await to.query(`SELECT _id, x FROM \`${from.prefix}b\``)).toEqual([]);
  });
}
