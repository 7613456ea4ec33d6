// The part of the driver that is used. It has no types of its own.
declare module "hdb" {
  import type { Readable } from "node:stream";

  export interface Field {
    columnDisplayName: string;
    dataType: number;
    length: number;
    fraction: number;
    isMandatory(): boolean;
  }

  export interface Lob {
    read(done: (error: Error | null, bytes: Buffer) => void): void;
  }

  export interface ResultSet {
    metadata: Field[];
    createArrayStream(rows: number): Readable;
    close(done: (error?: Error | null) => void): void;
  }

  export interface Client {
    connect(done: (error?: Error | null) => void): void;
    execute(sql: string, options: object, done: (error: Error | null, result?: ResultSet | number) => void): void;
    setAutoCommit(autoCommit: boolean): void;
    on(event: "error", listener: () => void): void;
    destroy(): void;
  }

  const hdb: { createClient(options: object): Client };
  export default hdb;
}

declare module "hdb/lib/util/convert.js" {
  const convert: { decode(bytes: Buffer): string; lengthInCesu8(bytes: Buffer): number };
  export default convert;
}
