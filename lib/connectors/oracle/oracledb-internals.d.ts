// The parts of the driver that are mended. They have no types of their own.
declare module "oracledb/lib/thin/sqlnet/networkSession.js" {
  import type { Socket } from "node:net";

  export interface Address {
    /** As it was written. */
    hostname: string;
    /** What the driver resolved it to. */
    host: string;
    protocol?: string;
    httpsProxy?: string;
    /** Set for a redirect. */
    originHost?: string;
  }

  export interface NetworkSession {
    sAtts: { nt: { httpsProxy?: string } };
    ntAdapter: { stream: Socket };
    transportConnect: (this: NetworkSession, address: Address) => Promise<void>;
  }

  const sessions: { NetworkSession: { prototype: NetworkSession } };
  export default sessions;
}

declare module "oracledb/lib/impl/datahandlers/buffer.js" {
  export interface BaseBuffer {
    readBytesWithLength(): Buffer | null;
    readStr: (this: BaseBuffer, form: number) => string | null;
  }

  const buffers: { BaseBuffer: { prototype: BaseBuffer } };
  export default buffers;
}
