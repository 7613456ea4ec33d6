import { scryptSync } from "node:crypto";
import type { OpenLink } from "../../contracts/connector.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { TextRow } from "../sql/dialect.ts";
import type { Channel, Engine, Errand, ErrandStatus, Settings } from "./channel.ts";
import { batchOfColumns, declarationOf, rowCountOf, textRowsOf } from "./results.ts";
import { syntax } from "./syntax.ts";
import { ThriftSession, type Identifier } from "./thrift-session.ts";

const FETCH_BYTES = 1024 * 1024;
/** Hive's own limit. */
const MOST_ROWS_IN_FETCH = 10_000;
/** The size of rows may be a guess, so the first fetch is small. */
const MOST_ROWS_IN_FIRST_FETCH = 100;

const use = (database: string): string => `USE ${syntax.name(database)}`;

/** HiveServer2, or Spark's Thrift server. */
export class ThriftChannel implements Channel {
  readonly engine: Engine;
  readonly url: string;
  readonly defaultSchema: string;
  readonly #link: OpenLink;
  readonly #session: ThriftSession;

  private constructor(link: OpenLink, session: ThriftSession) {
    this.engine = session.engine;
    this.url = link.url;
    this.defaultSchema = session.database;
    this.#link = link;
    this.#session = session;
  }

  static async open(link: OpenLink): Promise<ThriftChannel> {
    return new ThriftChannel(link, await ThriftSession.open(link, use));
  }

  async query(sql: string): Promise<TextRow[]> {
    const session = this.#session;
    const operation = await session.run(sql);
    const rows: TextRow[] = [];
    // Hive refuses to fetch from a statement that has no result.
    for (let more = /^\s*(SELECT|SHOW|DESCRIBE)\b/i.test(sql); more;) {
      const fetched = textRowsOf(await session.fetch(operation, MOST_ROWS_IN_FETCH));
      rows.push(...fetched);
      more = fetched.length > 0;
    }
    await session.end(operation);
    return rows;
  }

  async *rows(sql: string, { rowBytes }: { rowBytes: number }): AsyncIterable<Batch> {
    const session = this.#session;
    const operation = await session.run(sql);
    const fetch = (bytesPerRow: number, most: number): ReturnType<ThriftSession["fetch"]> => {
      const reply = session.fetch(operation, Math.min(Math.ceil(FETCH_BYTES / bytesPerRow), most));
      // It is awaited only if the caller goes on.
      reply.catch(() => undefined);
      return reply;
    };
    try {
      for (let next = fetch(rowBytes, MOST_ROWS_IN_FIRST_FETCH); rowCountOf(await next) > 0;) {
        const batch = batchOfColumns(await next);
        // The server works on these while the batch is written.
        next = fetch(batch.bytes.length / batch.rowCount, MOST_ROWS_IN_FETCH);
        yield batch;
      }
    } finally {
      await session.end(operation);
    }
  }

  async describe(sql: string): Promise<[string, string][]> {
    if (this.engine === "spark")
      return (await this.query(`DESCRIBE QUERY ${sql}`)).map(([name, type]) => [name!, type!]);
    const operation = await this.#session.run(`${sql} LIMIT 0`);
    const schema = await this.#session.schemaOf(operation);
    await this.#session.end(operation);
    return schema.map(declarationOf);
  }

  async tableNames(schema: string): Promise<string[]> {
    const rows = await this.query(`SHOW TABLES IN ${syntax.name(schema)}`);
    return rows.map((row) => row[this.engine === "spark" ? 1 : 0]!);
  }

  /** It has a session of its own. Closing that stops the statement, and refuses it if it comes later. */
  async errand(sql: string, settings: Settings): Promise<Errand> {
    const session = await ThriftSession.open(this.#link, use, settings);
    return {
      ticket: textOf(this.#masked(session.id)),
      start: async () => textOf(await session.start(sql)),
      // A connection that ends takes with it only the session that it opened last, and none once that is closed.
      letGo: async () => session.closeSession(await session.openAnother()),
      close: () => session.close(),
    };
  }

  statusOf(handle: string): Promise<ErrandStatus> {
    return this.#session.statusOf(identifierIn(handle));
  }

  callOff(ticket: string): Promise<void> {
    return this.forget(ticket);
  }

  /** Over another connection, since closing any session would let this one's outlive its own. */
  async forget(ticket: string): Promise<void> {
    await ThriftSession.closeElsewhere(this.#link, this.#masked(identifierIn(ticket)));
  }

  close(): void {
    this.#session.close();
  }

  /**
   * Whoever has a session's secret acts as its user, so the run stores it under the link's password. Masking twice
   * gives it back. The bits that every random UUID shares are left alone, or they would confirm a guessed password.
   */
  #masked({ guid, secret }: Identifier): Identifier {
    const { password } = this.#link.credentials;
    if (!password) return { guid, secret };
    const mask = scryptSync(password, guid, secret.length);
    mask[6]! &= 0x0f;
    mask[8]! &= 0x3f;
    return { guid, secret: Buffer.from(secret.map((byte, at) => byte ^ mask[at]!)) };
  }
}

function textOf({ guid, secret }: Identifier): string {
  return `${guid.toString("hex")}:${secret.toString("hex")}`;
}

function identifierIn(text: string): Identifier {
  const [guid, secret] = text.split(":").map((hex) => Buffer.from(hex, "hex"));
  return { guid: guid!, secret: secret! };
}
