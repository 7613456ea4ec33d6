// The calls of HiveServer2's TCLIService, whose field numbers are those of its TCLIService.thrift.
import { setTimeout as sleep } from "node:timers/promises";
import type { OpenLink } from "../../contracts/connector.ts";
import { SqlError } from "../sql/errors.ts";
import { PINNED, type Engine, type ErrandStatus, type Settings } from "./channel.ts";
import { complaintOf } from "./errors.ts";
import { field, type Reply, type Request } from "./thrift.ts";
import { Wire } from "./wire.ts";

/** The first whose results come column by column. */
const PROTOCOL_V6 = 5;
const PROTOCOL_V10 = 9;
const DBMS_NAME = 17;
const FIRST_BAD_STATUS = 3;
const [FINISHED, CANCELED, CLOSED, ERROR, UNKNOWN, TIMED_OUT] = [2, 3, 4, 5, 6, 8];
const LONGEST_PAUSE_MILLISECONDS = 1000;

/** Of a session or an operation. */
export interface Identifier {
  guid: Buffer;
  secret: Buffer;
}

export class ThriftSession {
  readonly url: string;
  readonly database: string;
  engine: Engine = "hive";
  id!: Identifier;
  readonly #wire: Wire;
  readonly #user: string;

  private constructor(url: string, { wire, user, database }: Awaited<ReturnType<typeof Wire.open>>) {
    this.url = url;
    this.database = database || "default";
    this.#wire = wire;
    this.#user = user;
  }

  static async open(
    link: OpenLink,
    use: (database: string) => string,
    settings: Settings = {},
  ): Promise<ThriftSession> {
    const session = new ThriftSession(link.url, await Wire.open(link));
    try {
      session.id = await session.openAnother();
      const info = await session.#call("GetInfo", { 1: handleOf(session.id), 2: DBMS_NAME });
      session.engine = /spark/i.test(String(field<Buffer>(info, 2, 1))) ? "spark" : "hive";
      const pinned = Object.entries({ ...PINNED[session.engine], ...settings });
      for (const sql of [use(session.database), ...pinned.map(([name, value]) => `SET ${name}=${value}`)]) {
        await session.#call("ExecuteStatement", { 1: handleOf(session.id), 2: sql });
      }
      return session;
    } catch (error) {
      session.close();
      throw error;
    }
  }

  static async closeElsewhere(link: OpenLink, id: Identifier): Promise<void> {
    const visitor = new ThriftSession(link.url, await Wire.open(link));
    await visitor.closeSession(id).finally(() => visitor.close());
  }

  async openAnother(): Promise<Identifier> {
    const reply = await this.#call("OpenSession", { 1: PROTOCOL_V10, 2: this.#user });
    if (field<number>(reply, 2)! < PROTOCOL_V6) {
      throw new SqlError("refused", this.url, { reason: "the server is older than Hive 0.13. Upgrade it." });
    }
    return identifierOf(field<Reply>(reply, 3)!);
  }

  /** Any session of the server, with its operations. One that is gone counts as closed. */
  async closeSession(id: Identifier): Promise<void> {
    await this.#call("CloseSession", { 1: handleOf(id) }).catch(unlessGone);
  }

  async start(sql: string): Promise<Identifier> {
    const reply = await this.#call("ExecuteStatement", { 1: handleOf(this.id), 2: sql, 4: true });
    return identifierOf(field<Reply>(reply, 2)!);
  }

  /** The server keeps its answer back for some seconds while the operation runs. */
  async statusOf(operation: Identifier): Promise<ErrandStatus> {
    const reply = await this.#call("GetOperationStatus", { 1: operationOf(operation) }).catch(unlessGone);
    const state = field<number>(reply, 2) ?? UNKNOWN;
    if (state === FINISHED) return "done";
    if (state === ERROR) return this.#errorOf(reply!);
    return [CANCELED, CLOSED, UNKNOWN, TIMED_OUT].includes(state) ? "lost" : "running";
  }

  /** Answers the finished operation, which the caller must `end`. */
  async run(sql: string): Promise<Identifier> {
    const operation = await this.start(sql);
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MILLISECONDS)) {
      const status = await this.statusOf(operation);
      if (status === "done") return operation;
      if (status === "lost") throw new SqlError("transient", this.url, { reason: "the server ended the query" });
      if (status !== "running") throw status;
      await sleep(pause);
    }
  }

  /** Each is a TColumn's one field: its values, and a bit for each NULL. There are no values once the rows have ended. */
  async fetch(operation: Identifier, rows: number): Promise<Reply[]> {
    const reply = await this.#call("FetchResults", { 1: operationOf(operation), 2: 0, 3: BigInt(rows) });
    return (field<Reply[]>(reply, 3, 3) ?? []).map((column) => Object.values(column)[0] as Reply);
  }

  /** Each is a TColumnDesc. */
  async schemaOf(operation: Identifier): Promise<Reply[]> {
    return field<Reply[]>(await this.#call("GetResultSetMetadata", { 1: operationOf(operation) }), 2, 1) ?? [];
  }

  /** Never throws: the operation ends with its session anyway. */
  async end(operation: Identifier): Promise<void> {
    await this.#call("CloseOperation", { 1: operationOf(operation) }).catch(() => undefined);
  }

  /** The server then closes the session that this connection opened last, and stops what that runs. */
  close(): void {
    this.#wire.close();
  }

  async #call(method: string, request: Request): Promise<Reply> {
    const reply = await this.#wire.call(method, request);
    const status = field<Reply>(reply, 1)!;
    if (field<number>(status, 1)! >= FIRST_BAD_STATUS) throw this.#errorOf(status);
    return reply;
  }

  /** A TStatus and a TGetOperationStatusResp number these fields alike. */
  #errorOf(status: Reply): SqlError {
    const complaint = complaintOf(field<Buffer>(status, 5)?.toString() ?? "Invalid handle");
    return new SqlError(isGone(complaint.reason) ? "transient" : "refused", this.url, complaint);
  }
}

function isGone(reason: string): boolean {
  return /^(\S+: )*(Invalid (Session|Operation)? ?Handle|Session does not exist)/i.test(reason);
}

function unlessGone(error: unknown): undefined {
  if (!(error instanceof SqlError && isGone(error.complaint.reason))) throw error;
}

function identifierOf(handle: Reply): Identifier {
  return { guid: field<Buffer>(handle, 1, 1)!, secret: field<Buffer>(handle, 1, 2)! };
}

function handleOf({ guid, secret }: Identifier): Request {
  return { 1: { 1: guid, 2: secret } };
}

function operationOf(id: Identifier): Request {
  return { ...handleOf(id), 2: 0, 3: true };
}
