// This folder is for dialects that know only the columns and keys of tables.
import type { Column } from "../../../contracts/schema.ts";
import type { Relation, Session, TextRow } from "../dialect.ts";

export type WantedName = { schema?: string; name: string };

/** A connection, with all that depends on its driver. Values come as canonical text, and errors as `SqlError`s. */
export interface Wire extends Pick<Session, "defaultSchema" | "query" | "execute" | "close"> {
  readonly url: string;
  /** Tells this database from any other, however it was reached. */
  readonly identity: string;
  /** Where a name with no schema is looked for, if not only in the default one. */
  readonly searchPath?: string[];
}

/** For a driver that gives JavaScript values. */
export interface ValueWire extends Wire {
  /** Ends only when it gave every row. `columns` say how large a row may be. */
  stream(sql: string, columns: Column[]): AsyncIterable<TextRow[]>;
}

export abstract class PlainSession<Own extends Wire> implements Session {
  readonly wire: Own;
  readonly defaultSchema: string;

  constructor(wire: Own) {
    this.wire = wire;
    this.defaultSchema = wire.defaultSchema;
  }

  abstract relations(names: WantedName[]): Promise<(Relation | undefined)[]>;

  query(sql: string): Promise<TextRow[]> {
    return this.wire.query(sql);
  }

  execute(sql: string): Promise<number> {
    return this.wire.execute(sql);
  }

  async relation(name: WantedName): Promise<Relation | undefined> {
    return (await this.relations([name]))[0];
  }

  close(): void {
    this.wire.close();
  }
}
