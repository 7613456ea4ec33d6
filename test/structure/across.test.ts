import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { between, databaseWith, present, rowsIn } from "../support/databases.ts";
import { succeeds } from "../support/run-job.ts";
import { sharedData } from "../testbed/index.ts";
import { foreignKeys, indexNames, lines, mysqlCatalogue, whole } from "./catalogue.ts";

const MYSQLS = present("mysql", "mariadb");

const mysqlShop = (engine: string) => `
  CREATE TABLE buyers (id bigint unsigned AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s \\\\', boss bigint unsigned, last int,
    mail varchar(50) CHARACTER SET latin1 DEFAULT 'now()', mark varchar(9) DEFAULT '😀''\\\\', raw varbinary(4) DEFAULT 0xff00,
    flags bit(3) DEFAULT 5, seen datetime(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), story text,
    token char(36) DEFAULT (uuid()), UNIQUE KEY by_id (mail), UNIQUE KEY starts (story(3)), FULLTEXT KEY words (story),
    CONSTRAINT has_boss FOREIGN KEY (boss) REFERENCES buyers (id) ON DELETE SET NULL) COMMENT 'who buys';
  CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY, buyer bigint unsigned, price decimal(6,2) NOT NULL DEFAULT -1.5, n int DEFAULT 2,
    total decimal(12,2) AS (price * n) STORED, label varchar(30) AS (concat('é', n)) VIRTUAL, state varchar(5) DEFAULT 'new',
    KEY by_id (n DESC, price), CONSTRAINT sane CHECK (n BETWEEN 1 AND 9 AND state IN ('new', 'it''s')),
    ${engine === "mysql" ? "UNIQUE KEY lowered ((lower(state)), n)," : ""}
    CONSTRAINT has_buyer FOREIGN KEY (buyer) REFERENCES buyers (id) ON DELETE CASCADE) AUTO_INCREMENT = 500;
  ALTER TABLE buyers ADD CONSTRAINT has_last FOREIGN KEY (last) REFERENCES orders (id);
  CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE COLUMNS (id) (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN (MAXVALUE));
  INSERT INTO buyers (id, story) VALUES (9007199254740993, 'abcd'); INSERT INTO parts VALUES (1), (7);
  INSERT INTO orders (id, buyer, n) VALUES (4, 9007199254740993, 3), (70, NULL, 4); UPDATE buyers SET last = 4;
  CREATE VIEW v AS SELECT 1 AS one; CREATE TRIGGER stamps BEFORE INSERT ON parts FOR EACH ROW SET NEW.id = NEW.id;`;

describe.each(MYSQLS)("a database of %s", (engine) => {
  test("arrives in its own kind with the same definitions", async () => {
    const [from, to] = await Promise.all([databaseWith(engine, mysqlShop(engine)), databaseWith(engine)]);
    const { notes } = await succeeds(whole(from, to));
    expect(notes.filter((note) => note.startsWith("Not"))).toEqual([
      "Not carried (views): v.",
      "Not carried (triggers): parts.stamps.",
    ]);
    expect(await mysqlCatalogue(to)).toEqual(await mysqlCatalogue(from));
  });

  test.each(["postgres", ...MYSQLS.filter((other) => other !== engine)] as const)(
    "can be used at once in %s",
    async (other) => {
      const [from, to] = await Promise.all([databaseWith(engine, mysqlShop(engine)), databaseWith(other)]);
      const notes = (await succeeds(whole(from, to))).notes.join("\n");
      expect(notes).not.toMatch(/refused|break/);
      expect(await foreignKeys(to)).toEqual(await foreignKeys(from));
      expect(await rowsIn(to, "orders")).toEqual(await rowsIn(from, "orders"));

      await to.query("INSERT INTO orders (buyer) VALUES (9007199254740993); UPDATE buyers SET mail = 'a'");
      await to.query("INSERT INTO buyers (story) VALUES ('xyz')");
      expect(await to.query("SELECT id, price, total, state FROM orders WHERE n = 2")).toEqual([
        ["500", "-1.50", "-3.00", "new"],
      ]);
      expect(
        await to.query(
          "SELECT id, mail, mark, raw, length(token) FROM buyers WHERE story = 'xyz' AND seen IS NOT NULL",
        ),
      ).toEqual([["9007199254740994", "now()", "😀'\\", "ff00", "36"]]);
      await expect(to.query("INSERT INTO orders (buyer, n) VALUES (1, 5)")).rejects.toThrow(/has_buyer/);
      await expect(to.query("INSERT INTO orders (n) VALUES (10)")).rejects.toThrow(/sane/);
      await expect(to.query("INSERT INTO buyers (mail, story) VALUES ('b', 'abcz')")).rejects.toThrow(/starts/);
      if (other !== "postgres") return;
      expect(await indexNames(to)).toEqual(expect.arrayContaining(["buyers by_id", "orders orders_by_id"]));
      expect(
        await lines(to, "SELECT obj_description('buyers'::regclass), col_description('buyers'::regclass, 1)"),
      ).toEqual(["who buys it's \\"]);
      for (const part of ["by_id to orders_by_id", "buyers.words", "orders.label", "(partitions): parts"]) {
        expect(notes).toContain(part);
      }
    },
  );

  test("keeps an id of 0 when the counter is added", async () => {
    const sql = `SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; CREATE TABLE t (s char(1) PRIMARY KEY, id int NOT NULL AUTO_INCREMENT, KEY (id));
      INSERT INTO t VALUES ('a', 5), ('b', 0), ('c', -1)`;
    const [from, to] = await Promise.all([databaseWith(engine, sql), databaseWith(engine)]);
    await succeeds(between(from, to));
    for (const each of [from, to]) await each.query("INSERT INTO t (s) VALUES ('d')");
    expect(await rowsIn(to)).toEqual(await rowsIn(from));
  });

  test("loses a zero date as a default in PostgreSQL, and says so", async () => {
    const sql =
      "SET sql_mode = ''; CREATE TABLE t (d datetime NOT NULL DEFAULT '0000-00-00 00:00:00', e date DEFAULT '2020-02-29')";
    const [from, to] = await Promise.all([databaseWith(engine, sql), databaseWith("postgres")]);
    expect((await succeeds(between(from, to))).notes).toContain(
      "Not carried (defaults that have no translation): t.d.",
    );
    expect(await lines(to, "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef")).toEqual(["'2020-02-29'::date"]);
  });

  test("keeps long index names apart in PostgreSQL", async () => {
    const stem = "n".repeat(63);
    const sql = `CREATE TABLE ${stem} (id int AUTO_INCREMENT PRIMARY KEY, a int, KEY ${stem}a (a), KEY ${stem}b (a, id))`;
    const [from, to] = await Promise.all([databaseWith(engine, sql), databaseWith("postgres")]);
    expect((await succeeds(whole(from, to))).notes.join()).toMatch(/na to n{54}_[0-9a-f]{8}, /);
    expect(await indexNames(to)).toHaveLength(3);
  });

  test("is made from PostgreSQL, and can be used at once", async () => {
    const from = await databaseWith(
      "postgres",
      `CREATE TYPE mood AS ENUM ('glad', 'sad');
       CREATE TABLE buyers (id bigint GENERATED ALWAYS AS IDENTITY (START 40) PRIMARY KEY, code text UNIQUE, mail text UNIQUE, live boolean DEFAULT true,
         mood mood DEFAULT 'sad', seen timestamptz DEFAULT now(), token uuid DEFAULT gen_random_uuid(), tags text[] DEFAULT '{}', doc jsonb DEFAULT '{"a": 1}',
         story text DEFAULT E'\\\\''); DROP TABLE buyers; --', odd int DEFAULT (random() * 5), born date DEFAULT CURRENT_DATE);
       CREATE TABLE orders (code text REFERENCES buyers (code) ON UPDATE CASCADE, id serial, buyer int REFERENCES buyers ON DELETE CASCADE,
         n int DEFAULT -2 CHECK (n <> 0 AND n > -5), state varchar(5) CHECK (state IN ('new', 'old')), pattern text CHECK (pattern ~ '^a'),
         twice int GENERATED ALWAYS AS (n * 2) STORED);
       CREATE INDEX by_story ON buyers (story DESC, seen) INCLUDE (live); CREATE INDEX by_doc ON buyers USING gin (doc);
       CREATE UNIQUE INDEX one_live ON buyers (mood) WHERE live; CREATE UNIQUE INDEX lowered ON buyers (lower(mail));
       COMMENT ON TABLE buyers IS 'who buys';
       INSERT INTO buyers (code, mail) VALUES ('a', repeat('m', 900) || 'a'); INSERT INTO orders (code, buyer) VALUES ('a', 40);`,
    );
    const to = await databaseWith(engine);
    const notes = (await succeeds(whole(from, to))).notes.join("\n");
    expect(notes).not.toMatch(/refused|break/);
    for (const part of ["buyers.odd", "buyers.by_doc", "orders.orders_pattern_check"]) expect(notes).toContain(part);
    expect(await foreignKeys(to)).toEqual(await foreignKeys(from));

    await to.query(
      "INSERT INTO buyers (mail, live) VALUES (concat(repeat('m', 900), 'b'), false); INSERT INTO orders (buyer) VALUES (41)",
    );
    expect(
      await to.query("SELECT mood, tags, doc, story, length(token), seen > born - 1 FROM buyers WHERE id = 41"),
    ).toEqual([["sad", "[]", '{"a": 1}', "\\'); DROP TABLE buyers; --", "36", "1"]]);
    expect(await to.query("SELECT id, twice FROM orders WHERE buyer = 41")).toEqual([["2", "-4"]]);
    const refuses = (sql: string, name: RegExp) => expect(to.query(sql)).rejects.toThrow(name);
    await refuses("INSERT INTO buyers (mail, live) VALUES (concat(repeat('m', 900), 'b'), false)", /mail_key|lowered/);
    await refuses("INSERT INTO orders (code) VALUES ('A')", /orders_code_fkey/);
    await refuses("INSERT INTO orders (n) VALUES (0)", /orders_n_check/);
    await refuses("INSERT INTO orders (state) VALUES ('NEW')", /orders_state_check/);
    if (engine === "mariadb")
      return expect(notes).toMatch(/buyers\.one_live[^]*buyers\.lowered|buyers\.lowered[^]*buyers\.one_live/);
    await refuses("INSERT INTO buyers () VALUES ()", /one_live/);
    await refuses("INSERT INTO buyers (mail, live) VALUES (concat(repeat('M', 900), 'b'), false)", /lowered/);
  });
});

const chinook = sharedData("chinook");

test.skipIf(!chinook).each([
  ["postgres", "mysql", "PostgreSql", /^\\c .*$/m, ["album", "title", "artist_id", "album_id"]],
  ["mysql", "postgres", "MySql", /^USE .*$/m, ['"Album"', '"Title"', '"ArtistId"', '"AlbumId"']],
] as const)(
  "Chinook goes from %s to %s with its keys and counters",
  async (source, destination, script, start, names) => {
    const sql = readFileSync(`${chinook}/Chinook_${script}_AutoIncrementPKs.sql`, "utf8").split(start)[1];
    const [from, to] = await Promise.all([databaseWith(source, sql), databaseWith(destination)]);
    expect((await succeeds(whole(from, to))).notes.join()).not.toMatch(/keys|indexes|defaults|sequences|Renamed/);
    expect(await foreignKeys(to)).toHaveLength(11);
    expect(await foreignKeys(to)).toEqual(await foreignKeys(from));
    const keysAlike = (all: string[]) => all.map((name) => name.replace(/ (PRIMARY|\w+_pkey)$/, " key")).sort();
    expect(keysAlike(await indexNames(to))).toEqual(keysAlike(await indexNames(from)));

    const [album, title, artist, id] = names;
    await to.query(`INSERT INTO ${album} (${title}, ${artist}) VALUES ('New', 1)`);
    expect(await to.query(`SELECT max(${id}) FROM ${album}`)).toEqual([["348"]]);
    await expect(to.query(`INSERT INTO ${album} (${title}, ${artist}) VALUES ('Lost', 9999)`)).rejects.toThrow(
      /foreign key/,
    );
  },
);
