import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { databaseWithItems, ITEMS, itemsIn } from "../support/items.ts";
import { openSource } from "../support/open-ends.ts";
import { createDatabase } from "../testbed/index.ts";
import { freePort, loopback } from "../testbed/servers/free-port.ts";
import { mongoServer, mongoWith } from "./place.ts";

const open = (link: object) => openSource(link, { table: "t" });

test("logs in, and never shows the password", async () => {
  const { db } = await mongoWith({ t: [{ _id: 1 }] });
  await db.command({ createUser: "reader", pwd: "p@ss/word", roles: ["read"] });
  const place = `${(await mongoServer()).host}/${db.databaseName}`;
  expect((await open({ url: `mongodb://reader:p%40ss%2Fword@${place}` })).table.key).toEqual(["_id"]);
  await expect(open({ url: `mongodb://reader:wrong-one@${place}` })).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/^(?!.*wrong-one).*authSource/),
  });
  await expect(open({ url: `mongodb://${place}` })).rejects.toThrow("not permitted");
});

test("verifies the server's certificate", async () => {
  const [{ url }, { ca }] = [await mongoWith({ t: [{ _id: 1 }] }), await mongoServer()];
  await expect(open({ url: `${url}&tls=true` })).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringContaining("not trusted"),
  });
  await expect(open({ url: url.replace(loopback, "localhost"), ca })).rejects.toThrow("not trusted");
  for (const link of [
    { url, ca },
    { url, tls: "unverified" },
  ])
    expect((await open(link)).table.name).toBe("t");
});

test("takes the URLs that DDS and DocumentDB show, and passes over a host that is down", async () => {
  const [{ url }, { host }] = [await mongoWith({ t: [{ _id: 1 }] }), await mongoServer()];
  const listed = url.replace(host, `${loopback}:${await freePort()},${host}`);
  const usual = "&replicaSet=rs0&readPreference=secondaryPreferred&retryWrites=false";
  expect((await open({ url: listed + usual })).table.key).toEqual(["_id"]);
  await expect(open({ url: listed.replace(/root:\w+/, "root:wrong") })).rejects.toThrow("login failed");
  await expect(open({ url: `${url}&tlsCAFile=global-bundle.pem` })).rejects.toThrow("the link's ca");
  await expect(open({ url: `${url}&readPreference=secondary` })).rejects.toThrow("name that host alone");
  await expect(open({ url: `postgres://${loopback}:1,${loopback}:2/db` })).rejects.toThrow("names several hosts");
});

test("says that nothing listens", async () => {
  await expect(open({ url: `mongodb://${loopback}:${await freePort()}/db` })).rejects.toMatchObject({
    kind: "unreachable",
  });
});

test("the command copies a database there and back, and asks what to do with documents", async () => {
  const [cli, from, mongo, back] = [
    new Cli(),
    await databaseWithItems("postgres"),
    await mongoWith(),
    await createDatabase("mysql"),
  ];
  expect((await cli.json("copy", from.url, mongo.url)).report).toMatchObject({
    error: null,
    rowsWritten: ITEMS.length,
  });
  expect((await cli.json("copy", from.url, mongo.url)).report.error).toContain("--upsert");
  for (const mode of ["--upsert", "--replace"])
    expect((await cli.json("copy", from.url, mongo.url, mode)).status).toBe(0);
  expect((await cli.json("copy", mongo.url, back.url)).report.error).toBeNull();
  expect(await itemsIn(back)).toEqual(ITEMS);
});
