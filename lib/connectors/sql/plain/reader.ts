import type { Encoding } from "../../../contracts/schema.ts";
import { bareStructure, type Structure } from "../../../contracts/structure.ts";
import type { Subject } from "../builder.ts";
import type { TableName } from "../dialect.ts";
import { PlainSession, type Wire } from "./session.ts";

const UNREAD = "indexes, foreign keys, checks, defaults, identities and comments, which are not read from this system";

export abstract class PlainReader<Own extends Wire> extends PlainSession<Own> {
  protected abstract readonly family: string;

  encodings(): Encoding[] {
    return [];
  }

  structure(subjects: Subject[]): Promise<Structure> {
    const tables = subjects.map(({ stored }) => ({
      ...bareStructure(),
      leftOut: stored ? [{ what: UNREAD, name: "" }] : [],
    }));
    return Promise.resolve({ flavour: this.family, tables, objects: new Map(), leftOut: [] });
  }

  protected async tableNames(sql: string): Promise<TableName[]> {
    return (await this.query(sql)).map(([schema, name]) => ({ schema: schema!, name: name! }));
  }
}
