// Each of these starts when a test first asks for it, and stops when that test's file is done.
import { afterAll } from "vitest";
import type { Running } from "./servers/addresses.ts";
import { startFtp, startVsftpd } from "./servers/ftp.ts";
import { startHdfs } from "./servers/hdfs.ts";
import { startPlainSftp, startSftp } from "./servers/sftp.ts";

const started: Promise<Running<unknown>>[] = [];

afterAll(() => Promise.allSettled(started.map(async (server) => (await server).stop())));

export function onDemand<Address>(start: () => Promise<Running<Address>>): () => Promise<Address> {
  let running: Promise<Running<Address>> | undefined;
  return async () => {
    if (!running) started.push((running = start()));
    return (await running).address;
  };
}

export const ftpServer = onDemand(startFtp);
export const vsftpdServer = onDemand(startVsftpd);
export const hdfsServer = onDemand(startHdfs);
export const sftpServer = onDemand(startSftp);
export const plainSftpServer = onDemand(startPlainSftp);
