import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { onTestFinished } from "vitest";
import type { FileStore } from "../../lib/contracts/file-store.ts";
import type { TestStore } from "../files/harness.ts";
import { ftpServer, hdfsServer, plainSftpServer, sftpServer, vsftpdServer } from "../testbed/file-servers.ts";
import { runsAll } from "../testbed/environments.ts";
import { vsftpd, type FtpServer } from "../testbed/servers/ftp.ts";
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

export async function ftpStore(kind: keyof FtpServer["at"] = "plain", server = ftpServer): Promise<LocalServerStore> {
  const { at, home, password, ca } = await server();
  const [scheme, trust] = kind === "plain" ? ["ftp", {}] : ["ftps", { ca }];
  const made = await storeInFolder(home, (name) => ({ url: `${scheme}://${at[kind]}/~/${name}/`, password, ...trust }));
  return { ...made, hasRacyCommits: true, pageSize: 0 };
}

export async function hdfsStore(): Promise<ServerStore & { path: string; api(query: string): Promise<Response> }> {
  const { plain, superuser } = await hdfsServer();
  const path = `test-${randomUUID()}/`;
  const api = (query: string, method = /op=(GET|LIST)/.test(query) ? "GET" : "PUT") =>
    fetch(`http://${plain}/webhdfs/v1/${path}${query}&user.name=${superuser}`, { method });
  await api("?op=MKDIRS");
  const namesIn = async (folder: string): Promise<string[]> => {
    const { FileStatuses } = (await (
      await api(`${encodeURIComponent(folder).replaceAll("%2F", "/")}?op=LISTSTATUS`)
    ).json()) as {
      FileStatuses: { FileStatus: { pathSuffix: string; type: string }[] };
    };
    const names = FileStatuses.FileStatus.map(({ pathSuffix, type }) =>
      type === "FILE" ? [pathSuffix] : namesIn(`${folder}${pathSuffix}/`),
    );
    return (await Promise.all(names)).flat();
  };
  const link = { url: `webhdfs://${superuser}@${plain}/${path}` };
  const leftovers = async () => (await namesIn("")).filter((name) => name.endsWith(".tmp"));
  return { link, path, api, leftovers, store: await storeBelow(link), pageSize: 3 };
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

type Entry = [string, () => Promise<ServerStore>];

/** One for each protocol that can be written. */
export const protocolStores: Entry[] = [
  ["SFTP", sftpStore],
  ["FTP", () => ftpStore()],
  ...(runsAll ? [["HDFS", hdfsStore] as Entry] : []),
];

export const serverStores: Entry[] = [
  ...protocolStores,
  ["plain SFTP", plainSftpStore],
  ...(vsftpd ? [["vsftpd FTPS", () => ftpStore("explicit", vsftpdServer)] as Entry] : []),
];
