import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkJob, messages } from "../check/checking.ts";
import { Cli } from "../support/cli.ts";
import { openSource, readAll } from "../support/open-ends.ts";
import { failureOf, jobRunner, succeeds } from "../support/run-job.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { createDatabase, tempFolder } from "../testbed/index.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { startMockCluster, type Sent } from "./mock.ts";

const mock = onDemand(startMockCluster);
const FETCH = 1;
const [NOT_LEADER, TOPIC_AUTHORIZATION_FAILED] = [6, 29];

const numbered = (first: number, count: number, partitions = 2): Sent[] =>
  Array.from({ length: count }, (_, index) => ({ value: `{"id":${first + index}}`, partition: index % partitions }));

async function topicWith(sent: Sent[], partitions = 2, settings?: object) {
  const cluster = await mock();
  const topic = await cluster.createTopic(partitions);
  await cluster.produce(topic, sent, settings);
  return { cluster, topic, source: { link: cluster.url, table: topic } };
}

async function intoPostgres(source: object, more: object = {}) {
  const to = await createDatabase("postgres");
  const ids = async () => (await to.query("SELECT id FROM t ORDER BY id")).flat().map(Number);
  return { to, ids, job: { source, destination: { link: to.url, table: "t" }, ...more } };
}

describe("going on from the last run", () => {
  it("loads each message once, and moves on only with a success", async () => {
    const { cluster, topic, source } = await topicWith(numbered(1, 3));
    const [{ job, ids }, run] = [await intoPostgres(source), jobRunner()];
    expect(await run(job)).toMatchObject({ error: null, rowsWritten: 3 });
    expect(await run(job)).toMatchObject({ status: "succeeded", rowsRead: 0 });

    await cluster.produce(topic, [...numbered(4, 2), { value: "oops" }]);
    expect((await run(job)).error).toMatch(/partition 0, offset 3/);
    expect(await run({ ...job, dirty: { limit: 1 } })).toMatchObject({ rowsWritten: 2, rowsDirty: 1 });
    expect(await run(job)).toMatchObject({ status: "succeeded", rowsRead: 0 });
    expect(await ids()).toEqual([1, 2, 3, 4, 5]);
  });

  it("reads all again for a destination that is cleared, or a job that names its start", async () => {
    const { source } = await topicWith(numbered(1, 6));
    const [{ job, ids }, run] = [await intoPostgres(source), jobRunner()];
    const clearing = { ...job, destination: { ...job.destination, clear: "all" } };
    for (const each of [job, clearing]) expect(await run(each)).toMatchObject({ error: null, rowsWritten: 6 });
    const window = { ...job, source: { ...source, kafka: { partitions: [1], fromOffset: 1, beforeOffset: 2 } } };
    for (const each of [window, window, job]) await run(each);
    expect(await ids()).toEqual([1, 2, 3, 4, 4, 4, 5, 6]);
    await expect(run({ ...clearing, source: { ...source, onlyNew: true } })).rejects.toThrow(/would be lost/);
  });

  it("fails when messages expired unread, unless the job says to go on", async () => {
    const { cluster, topic, source } = await topicWith(numbered(1, 1));
    const [{ job }, run] = [await intoPostgres(source), jobRunner()];
    await run(job);
    await cluster.produce(topic, Array(8).fill({ value: `{"id":2${" ".repeat(900_000)}}` }));
    expect((await run(job)).error).toMatch(/partition 0 of \S+ expired before the job read them.*onGap: skip/);
    const from = (fromOffset: number) => openSource({ url: cluster.url }, { table: topic, kafka: { fromOffset } });
    await expect(from(1)).rejects.toThrow(/expired before the job read them: those from 1 up to/);
    expect((await from(0)).table.columns).toMatchObject([{ name: "id" }]);
    const report = await run({ ...job, source: { ...source, kafka: { onGap: "skip" } } });
    expect(report).toMatchObject({
      error: null,
      rowsWritten: 5,
      notes: expect.arrayContaining([expect.stringMatching(/expired/)]),
    });
  });

  it("adds files to a folder with the built command, for several topics", async () => {
    const [cluster, cli, folder] = [await mock(), new Cli(), `${tempFolder()}/`];
    const [first, second] = [await cluster.createTopic(2, "cli"), await cluster.createTopic(2, "cli")];
    const copy = async () => (await cli.json("copy", cluster.url, folder, "--table", "cli_*", "--append")).report;
    await cluster.produce(first, numbered(1, 2), { "compression.type": "lz4" });
    expect(await copy()).toMatchObject({ error: null, rowsWritten: 2 });
    await cluster.produce(second, numbered(3, 1), { "compression.type": "zstd" });
    expect(await copy()).toMatchObject({ error: null, rowsWritten: 1 });
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".csv"));
    expect(
      files
        .map((name) => readFileSync(join(folder, name), "utf8"))
        .join("")
        .match(/\d/g)!
        .sort(),
    ).toEqual(["1", "2", "3"]);
  });

  it("verifies all that the runs have loaded, and a check moves nothing on", async () => {
    const { cluster, topic, source } = await topicWith(numbered(1, 3));
    const to = await createDatabase("mysql");
    const job = { source, destination: { link: to.url } };
    const report = await checkJob(job);
    expect(report).toMatchObject({
      status: "ready",
      guarantees: { consistency: "pinned" },
      tables: [{ sample: { rowsRead: 3 } }],
    });
    expect(messages(report, "blocked")).toEqual([]);
    const verifier = await loaded(job);
    await cluster.produce(topic, numbered(4, 2));
    await verifier.load();
    expect(await verifier.table()).toMatchObject({ ...MATCH, sourceRows: 5 });
  });
});

describe("messages", () => {
  it("get exact types, and lose no key or value that the sample missed", async () => {
    const late = '{\n  "id": 9007199254740993,\n  "n": 0.12345678901234567890123,\n  "late": {"a": [1]}\n}\n';
    const filler = Array.from({ length: 3000 }, (_, id) => ({ value: `{"id":${id},"n":1,"s":"${"x".repeat(30)}"}` }));
    const { source } = await topicWith([...filler, { value: late }]);
    const { to, job } = await intoPostgres({ ...source, kafka: { metadata: ["offset"] } });
    expect(await succeeds(job)).toMatchObject({ rowsWritten: 3001 });
    expect(await to.query("SELECT id, n, late->'a'->>0, _offset FROM t WHERE s IS NULL")).toEqual([
      ["9007199254740993", "0.12345678901234567890123", "1", "3000"],
    ]);
  });

  it.each([
    [
      {},
      [
        '{"id":1}',
        '{"id":',
        "2}",
        '{"id":"a\nb"}',
        "[]",
        " ",
        null,
        Buffer.from('{"id":"\xff"}', "latin1"),
        '{"id":3}',
      ],
    ],
    [{ csv: { columns: ["id", "s"] } }, ["1,a\n", '8,"open', 'closed"x,2,3', '9,"', "", "7", '3,"up\r\ndown"']],
  ])("that are bad spoil none of their neighbours, with %j", async (format, values) => {
    const { source } = await topicWith(values.map((value) => ({ value })));
    const { job, ids } = await intoPostgres({ ...source, ...format }, { dirty: { limit: 99 } });
    expect(await succeeds(job)).toMatchObject({ rowsWritten: 2, rowsDirty: values.length - 2 });
    expect(await ids()).toEqual([1, 3]);
  });

  it("with no value are left out on request", async () => {
    const { source } = await topicWith([...numbered(1, 1), { key: "k", value: null }]);
    expect(await failureOf((await intoPostgres(source)).job)).toMatch(/emptyMessages: skip/);
    const { job } = await intoPostgres({ ...source, kafka: { emptyMessages: "skip" } });
    expect(await succeeds(job)).toMatchObject({
      rowsRead: 1,
      notes: expect.arrayContaining(["Blank rows were left out: 1."]),
    });
  });

  it("are kept raw, with all that is known of them", async () => {
    const headers: Sent["headers"] = [
      ["h", "é"],
      ["h", Buffer.of(0xff)],
      ["n", null],
    ];
    const { source } = await topicWith([
      { key: Buffer.of(0, 0xff), value: Buffer.of(0x80, 10), timestamp: 1_700_000_000_123, headers, partition: 1 },
      { value: null, timestamp: 1, partition: 1 },
    ]);
    const { to, job } = await intoPostgres({ ...source, format: "binary" });
    await succeeds(job);
    expect(
      await to.query(
        "SELECT _partition, _offset, extract(epoch FROM _timestamp), _key, _value, _headers FROM t ORDER BY 2",
      ),
    ).toEqual([
      [
        "1",
        "0",
        "1700000000.123000",
        "00ff",
        "800a",
        '[{"name":"h","value":"é"},{"name":"h","hex":"ff"},{"name":"n","value":null}]',
      ],
      ["1", "1", "0.001000", null, null, "[]"],
    ]);
    const asText = await intoPostgres({ ...source, format: "binary", kafka: { asText: true } });
    expect(await failureOf(asText.job)).toMatch(/asText: false/);
  });

  it.each(["gzip", "snappy", "lz4", "zstd"])("are read when compressed with %s", async (codec) => {
    const values = Array.from({ length: 2000 }, (_, index) => `${index} ${"ab".repeat(index % 200)}`);
    const { source } = await topicWith(
      values.map((value) => ({ value })),
      1,
      { "compression.type": codec },
    );
    const options = { table: source.table, format: "binary", kafka: { metadata: [], asText: true } };
    const opened = await openSource({ url: source.link }, options);
    expect((await readAll(opened.source, opened.table, 100_000)).rows.flat()).toEqual(values);
  });

  it("in another format are refused with the reason", async () => {
    const { source } = await topicWith([{ value: "a,b" }]);
    expect(await failureOf((await intoPostgres(source)).job)).toMatch(/None of the first messages.*JSON is not valid/);
    await expect(succeeds((await intoPostgres({ ...source, format: "csv" })).job)).rejects.toThrow(
      /csv.columns is missing/,
    );
  });
});

describe("a cluster", () => {
  it("is followed when a partition's leader changes, and what comes after the plan is left", async () => {
    const { cluster, topic } = await topicWith(numbered(1, 2, 1), 1);
    await cluster.steer("lead", topic, 0, 1);
    const { source, table } = await openSource({ url: cluster.url }, { table: topic });
    await cluster.produce(topic, numbered(3, 1));
    await cluster.steer("lead", topic, 0, 2);
    await cluster.steer("fail", FETCH, [NOT_LEADER]);
    expect((await readAll(source, table)).rows).toEqual([["1"], ["2"]]);

    await cluster.steer("fail", FETCH, [TOPIC_AUTHORIZATION_FAILED]);
    await expect(readAll(source, table)).rejects.toMatchObject({
      kind: "refused",
      message: expect.stringMatching(/may not/),
    });
  });
});
