import { once } from "node:events";
import { connect } from "node:net";
import { loopback } from "./free-port.ts";

/** Rejects until something listens on the port. */
export async function listens(port: number, host = loopback): Promise<void> {
  const socket = connect(port, host);
  await once(socket, "connect").finally(() => socket.destroy());
}
