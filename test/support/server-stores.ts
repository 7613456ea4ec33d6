import { chmodSync, mkdtempSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { onTestFinished } from "vitest";
import type { FileStore } from "../../lib/contracts/file-store.ts";
import type { TestStore } from "../files/harness.ts";
import { plainSftpServer, sftpServer } from "../testbed/file-servers.ts";
import { openStore } from "./open-store.ts";

/** A folder of its own on a real server. */
export interface ServerStore extends TestStore {
  /** Names that folder, as a job's link. */
  link: { url: string } & Record<string, unknown>;
}

/** `folder` is where the server keeps it on this machine. */
type LocalServerStore = ServerStore & { folder: string };

export async function sftpStore(): Promise<LocalServerStore> {
  const { url, home, options } = await sftpServer();
  return storeInFolder(home, (name) => ({ url: `${url}${home}/${name}/`, ...options }));
}

export async function plainSftpStore(): Promise<LocalServerStore> {
  const { url, home, options } = await plainSftpServer();
  return storeInFolder(home, (name) => ({ url: `${url}/~/${name}/`, ...options }));
}

async function storeInFolder(home: string, linkTo: (name: string) => ServerStore["link"]): Promise<LocalServerStore> {
  const folder = mkdtempSync(join(home, "test-"));
  chmodSync(folder, 0o777);
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const link = linkTo(basename(folder));
  const leftovers = async () => (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(".tmp"));
  return { link, folder, leftovers, store: await storeBelow(link), hasCoarseVersions: true };
}

/** A store whose paths start from its link's folder, as those of a bucket or a temporary folder do. */
async function storeBelow(link: object): Promise<FileStore> {
  const { store, base } = await openStore(link);
  const inner = <T extends { path: string }>(file: T): T => ({ ...file, path: base + file.path });
  const outer = <T extends { path: string }>(file: T): T => ({ ...file, path: file.path.slice(base.length) });
  return {
    traits: store.traits,
    address: (path) => store.address(base + path),
    objectionTo: (path) => store.objectionTo(base + path),
    async *list(folder, { shallow, enters, after } = {}) {
      const below = enters && ((path: string) => enters(path.slice(base.length)));
      for await (const file of store.list(base + folder, { shallow, enters: below, after: after && base + after })) {
        yield outer(file);
      }
    },
    stat: (path) => store.stat(base + path).then((file) => file && outer(file)),
    read: (path, range) => store.read(base + path, range),
    get: (path) => store.get(base + path),
    put: (path, ...rest) => store.put(base + path, ...rest),
    remove: (paths) => store.remove(paths.map((path) => base + path)),
    begin: async (path, options) => outer(await store.begin(base + path, options)),
    stage: async (upload, ...rest) => outer(await store.stage(inner(upload), ...rest)),
    readStaged: (file, start) => store.readStaged!(inner(file), start),
    commit: (file, mode) => store.commit(inner(file), mode),
    abort: (upload) => store.abort(inner(upload)),
    sweep: (folder, owner) => store.sweep!(base + folder, owner),
    close: () => store.close(),
  };
}

export const serverStores: [string, () => Promise<ServerStore>][] = [
  ["SFTP", sftpStore],
  ["plain SFTP", plainSftpStore],
];
