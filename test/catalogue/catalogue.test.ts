import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SYSTEMS } from "../../lib/job/systems/systems.ts";
import { declare } from "../../lib/service/catalogue/declare.ts";
import { submittedJob } from "../../lib/service/catalogue/jobs.ts";
import { allItems } from "../../lib/service/pages.ts";
import { createBucket, createDatabase, freePort, tempFolder } from "../testbed/index.ts";
import { localService } from "./service.ts";

const SHOP = { url: "postgres://app@db.example/shop", password: "${env:SHOP_PASSWORD}" };
const job = (table: string, more = {}) => ({
  source: { link: SHOP, table },
  destination: { link: "s3://exports/" },
  ...more,
});
const usingShop = (table: string) => job(table, { source: { link: "shop", table } });

describe("versions", () => {
  test("every save is a version, and a roll back is one more", async () => {
    const { operations } = localService();
    await operations.saveJob({ name: "a", document: job("one"), note: "First." });
    await operations.saveJob({ name: "a", document: job("two") });
    expect((await operations.diff({ name: "a" })).diff).toMatch(/^- +table: one\n\+ +table: two$/m);
    expect(await operations.rollBackJob({ name: "a", version: 1 })).toMatchObject({ version: 3 });
    expect(await operations.job({ name: "a" })).toMatchObject({ submitted: 3, document: job("one") });
    expect((await operations.diff({ name: "a", from: 1 })).diff).toBe("");
    const versions = await allItems((page) => operations.versions({ ...page, name: "a", limit: 2 }));
    expect(versions.map(({ note }) => note)).toEqual(["Rolled back to version 1.", undefined, "First."]);
    await expect(operations.job({ name: "a", version: 4 })).rejects.toThrow("has no version 4");
  });

  test("saves from many processes at once are all kept, and ifVersion admits one of them", async () => {
    const home = tempFolder();
    const save = (index: number, ifVersion?: number) =>
      localService({}, home).operations.saveJob({ name: "a", document: job(`t${index}`), ifVersion });
    const saved = await Promise.all([0, 1, 2, 3, 4, 5].map((index) => save(index)));
    expect(saved.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4, 5, 6]);
    const { operations } = localService({}, home);
    for (const [index, { version }] of saved.entries())
      expect((await operations.job({ name: "a", version })).document).toMatchObject(job(`t${index}`));
    const guarded = await Promise.allSettled([6, 7, 8].map((index) => save(index, 6)));
    expect(guarded.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected", "rejected"]);
  });

  test("a draft changes nothing for runs or triggers until it is submitted", async () => {
    const synced: string[] = [];
    const { operations, host } = localService({ syncTriggers: async (name) => void synced.push(name) });
    await operations.saveJob({ name: "a", document: job("one"), draft: true });
    await expect(operations.startJob({ name: "a" })).rejects.toThrow("has only drafts");
    await operations.submitJob({ name: "a" });
    await operations.saveJob({ name: "a", document: job("two"), draft: true });
    expect((await submittedJob(host, "a"))!.document).toMatchObject(job("one"));
    expect(synced).toEqual(["a"]);
    await operations.submitJob({ name: "a" });
    expect((await submittedJob(host, "a"))!.document).toMatchObject(job("two"));
    expect(synced).toEqual(["a", "a"]);
  });

  test("a deleted job can be brought back, and a draft does not revive what was submitted", async () => {
    const { operations, host } = localService();
    await operations.saveJob({ name: "a", document: job("one") });
    await operations.deleteJob({ name: "a" });
    expect((await operations.jobs({})).items).toEqual([]);
    await operations.saveJob({ name: "a", document: job("two"), draft: true, ifVersion: 0 });
    expect(await submittedJob(host, "a")).toBeUndefined();
    await operations.rollBackJob({ name: "a", version: 1 });
    expect((await submittedJob(host, "a"))!.document).toMatchObject(job("one"));
  });
});

describe("what cannot be saved", () => {
  const typed = "postgres://app:hunter2@db.example/shop";
  test.each([
    ["a password in a URL", job("t", { source: { link: typed, table: "t" } })],
    ["a password in an unused link", job("t", { links: { other: { url: SHOP.url, password: "hunter2" } } })],
    ["a token", job("t", { source: { link: { url: "https://files.example/a.csv", token: "hunter2" } } })],
    ["a signed URL", job("t", { source: { link: "https://files.example/a.csv?signature=hunter2" } })],
  ])("%s", async (_, document) => {
    const { operations, home } = localService();
    await expect(operations.saveJob({ name: "a", document })).rejects.toThrow("cannot be saved");
    const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))).toEqual([]);
  });

  test.each([
    ["a/b", job("t"), "none of /"],
    ["a?b", job("t"), "none of /"],
    ["n".repeat(241), job("t"), "1 to 240"],
    ["a", job("t", { name: "b" }), "name is not a"],
    ["a", job("t", { group: "x/y" }), "group must have"],
    ["a", job("t", { variables: { large: "x".repeat(1024 * 1024) } }), "up to 1 MB"],
    ["a", usingShop("t"), "names no saved link"],
    ["a", null, "must be a set of options"],
  ])("an invalid job %#", async (name, document, message) => {
    await expect(localService().operations.saveJob({ name, document })).rejects.toThrow(message);
  });
});

test("jobs are listed by name, in pages, by group and by search", async () => {
  const { operations } = localService();
  const long = "ü".repeat(240);
  for (const name of ["c", long, "a", "b"])
    await operations.saveJob({ name, document: job(`of_${name[0]}`, name === "b" ? {} : { group: "sales" }) });
  const names = async (request: object) =>
    (await allItems((page) => operations.jobs({ ...page, ...request, limit: 2 }))).map(({ name }) => name);
  expect(await names({})).toEqual(["a", "b", "c", long]);
  expect(await names({ group: "sales" })).toEqual(["a", "c", long]);
  expect(await names({ search: "OF_C" })).toEqual(["c"]);
  expect((await operations.jobs({ limit: 1 })).items).toMatchObject([{ status: "new", source: `${SHOP.url} of_a` }]);
  expect((await operations.groups({})).items).toEqual([
    { name: "DEFAULT", jobs: 1 },
    { name: "sales", jobs: 3 },
  ]);
});

describe("links", () => {
  test("one that a submitted version uses cannot be deleted, even if the newest draft does not use it", async () => {
    const { operations } = localService();
    await operations.saveLink({ name: "shop", document: SHOP });
    await operations.saveJob({ name: "a", document: usingShop("t") });
    await operations.saveJob({ name: "a", document: job("t"), draft: true });
    await expect(operations.deleteLink({ name: "shop" })).rejects.toThrow("used by the job a");
    await operations.submitJob({ name: "a" });
    await operations.deleteLink({ name: "shop" });
    expect((await operations.links({})).items).toEqual([]);
  });

  test("a check logs in", async () => {
    const { operations } = localService();
    const [database, bucket] = [await createDatabase("postgres"), await createBucket()];
    process.env.CHECKED_PASSWORD = database.password;
    const errorOf = async (document: unknown) => (await operations.checkLink({ document })).error;
    expect(await errorOf({ url: database.urlWithoutPassword, password: "${env:CHECKED_PASSWORD}" })).toBeNull();
    expect(await errorOf({ url: database.urlWithoutPassword, password: "${env:PATH}" })).toMatch(/password/);
    expect(await errorOf(`mysql://app@127.0.0.1:${await freePort()}/shop`)).toMatch(/127\.0\.0\.1/);
    expect(await errorOf({ url: `s3://${bucket.name}`, endpoint: bucket.endpoint })).toBeNull();
    expect(await errorOf({ url: `s3://${bucket.name}-missing`, endpoint: bucket.endpoint })).toMatch(/bucket/);
  });
});

test.each(SYSTEMS.map((system) => [system.title, system] as const))(
  "a check of a %s link reaches for its server",
  async (_, system) => {
    const url = `${system.schemes[0]}://app@127.0.0.1:${await freePort()}${system.database === "required" ? "/shop" : ""}`;
    const needed = { dli: { dli: { project: "p", queue: "q" } }, hbase: { password: undefined } }[system.schemes[0]];
    const { error } = await localService().operations.checkLink({
      document: { url, password: "${env:HOME}", ...needed },
    });
    expect(error).toMatch(/ECONNREFUSED|[Cc]annot (connect|reach)|[Cc]ould not connect/);
  },
);

describe("export and import", () => {
  test("carry submitted versions, drafts as drafts, and the links that they use, and replace nothing unasked", async () => {
    const { operations } = localService();
    for (const name of ["shop", "spare"]) await operations.saveLink({ name, document: SHOP });
    await operations.saveJob({ name: "a", document: { ...usingShop("one"), group: "g" } });
    await operations.saveJob({ name: "a", document: { ...usingShop("two"), group: "g" }, draft: true });
    await operations.saveJob({ name: "b", document: job("t", { group: "g" }), draft: true });
    await operations.saveJob({ name: "c", document: job("t") });
    const document = await operations.export({ groups: ["g"] });
    expect(Object.keys(document.links)).toEqual(["shop"]);

    const other = localService().operations;
    const outcomes = async (replace = false) =>
      (await other.import({ document, replace })).map(({ name, outcome }) => `${name} ${outcome}`);
    expect(await outcomes()).toEqual(["shop saved", "a saved", "b drafted"]);
    expect(await other.job({ name: "a" })).toMatchObject({ submitted: 1, document: usingShop("one") });
    expect(await other.job({ name: "b" })).toMatchObject({ submitted: null });
    expect(await outcomes()).toEqual(["shop exists", "a exists", "b exists"]);
    expect(await outcomes(true)).toEqual(["shop saved", "a saved", "b drafted"]);
  });

  test("an invalid job does not keep the others out", async () => {
    const jobs = [job("t", { name: "a", sorce: 1 }), job("t", { name: "b" })];
    expect(await localService().operations.import({ document: { format: 1, jobs } })).toMatchObject([
      { name: "a", outcome: "invalid", notes: [expect.stringContaining("sorce is not an option")] },
      { name: "b", outcome: "saved" },
    ]);
  });
});

test("a run is not resumed once its host no longer admits it", async () => {
  let isWithdrawn = false;
  const { operations, home } = localService({
    admit: () => (isWithdrawn ? Promise.reject(new Error("The link is gone.")) : undefined),
  });
  await operations.saveJob({
    name: "a",
    document: { source: { link: "a.csv" }, destination: { link: "b.json" } },
    baseFolder: home,
  });
  const { runId } = await operations.startJob({ name: "a" });
  await operations.stop(runId);
  isWithdrawn = true;
  await expect(operations.resume(runId)).rejects.toThrow("The link is gone.");
});

test("a run that verifies is admitted as one on resume too, so that its destination may be read-only", async () => {
  const verifying: unknown[] = [];
  const { operations, home } = localService({ admit: (_, verifies) => void verifying.push(verifies) });
  const document = { source: { link: "a.csv" }, destination: { link: "b.json" } };
  const { runId } = await operations.verify({ document, defaultName: "a", baseFolder: home, variables: {} });
  await operations.stop(runId);
  await operations.resume(runId);
  expect(verifying).toEqual([true, true]);
});

test("a deployment owns what it declares, and takes away what it no longer does", async () => {
  const { operations, host } = localService();
  await operations.saveJob({ name: "own", document: job("t") });
  const declared = { links: { shop: SHOP }, jobs: { a: usingShop("t") } };
  await declare(host, declared);
  await declare(host, declared);
  expect(await operations.job({ name: "a" })).toMatchObject({ version: 1, declared: true });
  expect(await operations.link({ name: "shop" })).toMatchObject({ version: 1, declared: true });
  await expect(operations.saveJob({ name: "a", document: job("t") })).rejects.toThrow("declared by the stack");
  await expect(operations.deleteJob({ name: "a" })).rejects.toThrow("declared by the stack");
  await expect(operations.saveLink({ name: "shop", document: SHOP })).rejects.toThrow("declared by the stack");
  await declare(host, { links: {}, jobs: {} });
  expect(await operations.export({})).toMatchObject({ links: {}, jobs: [{ name: "own" }] });
  expect((await operations.links({})).items).toEqual([]);
});

test("a summary shows a job's files as they were written", async () => {
  const { operations } = localService();
  await operations.saveLink({ name: "drop", document: { url: "/data/drop/" } });
  const daily = "s3://exports/${dateformat(yyyyMMdd)}/";
  const documents = {
    a: { source: { link: "/data/in.csv" }, destination: { link: daily } },
    b: { source: { link: { url: "./in/" }, path: "b.csv" }, destination: { link: "drop" } },
  };
  for (const [name, document] of Object.entries(documents)) await operations.saveJob({ name, document });
  expect((await operations.jobs({})).items).toMatchObject([
    { source: "/data/in.csv", destination: daily },
    { source: "./in/ b.csv", destination: "drop" },
  ]);
});
