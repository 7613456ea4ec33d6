import { Socket, type SocketConstructorOpts } from "node:net";

const READ_BYTES = 256 * 1024;

/** Listeners that are done with a chunk when they return. */
export const borrowers = new WeakSet<object>();

/** Reads into one buffer, again and again: a new one for each read costs a tenth of a load's time in this process. */
export function thriftySocket(): Socket {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  const callback = (length: number): boolean => {
    const chunk = buffer.subarray(0, length);
    socket.emit("data", borrowers.has(socket.listeners("data")[0]!) ? chunk : Buffer.from(chunk));
    return true;
  };
  const socket = new Socket({ onread: { buffer, callback } } as SocketConstructorOpts);
  return socket;
}
