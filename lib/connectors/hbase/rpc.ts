// HBase's own RPC, as RPC.proto describes it. Here and in this folder, a message's fields go by their numbers.
import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import { encodeMessage, Message } from "../../formats/protobuf.ts";
import type { Address } from "../keyed/wire.ts";
import { HBaseError } from "./errors.ts";
import { framed, FramedWire } from "./frames.ts";

export type Service = "ClientService" | "MasterService" | "AdminService";

/** `HBas`, the protocol's version, and simple authentication. */
const PREAMBLE = Buffer.from("HBas\x00\x50", "latin1");
/** Cells then travel beside the messages, in the form that the server keeps them in. */
const CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec";
/** A server answers a client of no version as it did before 1.1. */
const VERSION = encodeMessage({ 1: "2.0.0", 2: "", 3: "", 4: "", 5: "", 6: "", 7: 2, 8: 0 });
const MOST_REPLY_BYTES = 2 ** 30;

export interface Response {
  message: Message;
  cells: Buffer;
}

export class RpcConnection {
  readonly #wire: FramedWire;
  readonly #calls = new Map<number, { resolve(response: Response): void; reject(error: Error): void }>();
  #lastId = 0;

  constructor(address: Address, service: Service, user: string) {
    this.#wire = new FramedWire("HBase", address, MOST_REPLY_BYTES, {
      receive: (frame) => this.#receive(frame),
      fail: (error) => this.#calls.forEach((call) => call.reject(error)),
      awaitsReply: () => this.#calls.size > 0,
    });
    this.#wire.send([
      PREAMBLE,
      ...framed(encodeMessage({ 1: encodeMessage({ 1: user }), 2: service, 3: CODEC, 5: VERSION })),
    ]);
  }

  get isOpen(): boolean {
    return !this.#wire.failure;
  }

  call(method: string, request: Uint8Array, cells?: Buffer): Promise<Response> {
    if (this.#wire.failure) return Promise.reject(this.#wire.failure);
    const id = ++this.#lastId;
    const header = encodeMessage({ 1: id, 3: method, 4: 1, 5: cells && encodeMessage({ 1: cells.length }) });
    const head = new BinaryWriter().bytes(header).uint32(request.length).finish();
    this.#wire.send(framed(head, request, ...(cells ? [cells] : [])));
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
  }

  close(): void {
    this.#wire.close();
  }

  #receive(frame: Buffer): void {
    const reader = new BinaryReader(frame);
    const header = new Message(reader.bytes());
    const id = Number(header.exactNumber(1));
    const call = this.#calls.get(id);
    const thrown = header.has(2) ? header.message(2) : undefined;
    const error = thrown && new HBaseError(thrown.label(1) ?? "", thrown.label(2) ?? "", thrown.number(5) === 1);
    // It is then about the connection as a whole.
    if (!call) return this.#wire.close(error);
    if (error) call.reject(error);
    else call.resolve({ message: new Message(reader.bytes()), cells: frame.subarray(reader.pos) });
    this.#calls.delete(id);
  }
}
