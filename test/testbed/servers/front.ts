import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { createSecureContext, TLSSocket, type SecureContext } from "node:tls";
import { loopback } from "./free-port.ts";

const TLS_HANDSHAKE = 0x16;

/** Passes connections on to the same port of another loopback address. Those that begin with TLS are decrypted. */
export class Front {
  /** Each open connection's first bytes, as the server gets them. */
  readonly connections = new Map<Socket, string>();
  secured = 0;
  readonly #behind: string;
  readonly #context: SecureContext;
  readonly #listeners: Server[] = [];

  constructor(behind: string, identity: { cert: Buffer; key: Buffer }) {
    this.#behind = behind;
    this.#context = createSecureContext(identity);
  }

  async listen(port: number): Promise<void> {
    const listener = createServer({ noDelay: true }, (socket) => {
      socket.on("error", () => undefined);
      socket.once("data", (first) => {
        socket.pause().unshift(first);
        const isSecure = first[0] === TLS_HANDSHAKE;
        if (isSecure) this.secured++;
        this.#relay(isSecure ? new TLSSocket(socket, { isServer: true, secureContext: this.#context }) : socket, port);
      });
    });
    this.#listeners.push(listener);
    await once(listener.listen(port, loopback), "listening");
  }

  /** Drops the connections whose first bytes hold this text. */
  cut(text: string): void {
    for (const [socket, greeting] of this.connections) if (greeting.includes(text)) socket.destroy();
  }

  close(): void {
    for (const listener of this.#listeners) listener.close();
    this.cut("");
  }

  #relay(client: Socket, port: number): void {
    const server = connect({ host: this.#behind, port, noDelay: true });
    this.connections.set(client, "");
    client.once("data", (first) => this.connections.set(client, first.toString("latin1", 0, 200)));
    client.pipe(server).pipe(client);
    client.on("error", () => undefined).on("close", () => (this.connections.delete(client), server.destroy()));
    server.on("error", () => client.destroy());
  }
}
