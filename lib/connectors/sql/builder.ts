import type { Column, Table } from "../../contracts/schema.ts";
import type { Statement, TableName } from "./dialect.ts";

export interface NewTable {
  columns: Column[];
  /** The name that the primary key gets, where the system names it after the table and that name is free. */
  keyName?: string;
  notes: string[];
}

export interface TableDefinition extends Pick<NewTable, "keyName"> {
  /** The name under which it will be published. */
  name: string;
  key: string[];
}

export interface Builder {
  /** Refuses names that the system would cut short or confuse. */
  designTable(name: TableName, source: Table): Promise<NewTable>;
  tablesWithPrefix(schema: string, prefix: string): Promise<string[]>;

  /** What follows the columns in `CREATE TABLE`, so that the table is transactional. */
  readonly tableOptions: string;
  /** Without a definition, a staging table. */
  createWorkTable(work: TableName, columns: Column[], definition?: TableDefinition): string;
  /** Adds those that the table still lacks, as nullable. Where that commits by itself, does it now and answers nothing. */
  addColumns(table: TableName, columns: Column[]): Promise<Statement | undefined>;
  /** Builds what a new table lacked while it was loaded. */
  completeTable(work: TableName, definition: TableDefinition, columns: Column[]): Promise<Statement[]>;
  /** Statements that give work tables their final names, and whether they can be part of a transaction. */
  rename(tables: { work: TableName; definition: TableDefinition }[]): { statements: string[]; transactional: boolean };
}
