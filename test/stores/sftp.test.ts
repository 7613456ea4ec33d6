import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { knownKeys } from "../../lib/connectors/sftp/host-keys.ts";
import { collect, contentsOf, failure, putAll } from "../files/harness.ts";
import { openStore } from "../support/open-store.ts";
import { plainSftpStore, sftpStore } from "../support/server-stores.ts";
import { plainSftpServer, sftpServer } from "../testbed/file-servers.ts";
import { environmentBin, freePort, tempFolder } from "../testbed/index.ts";

const keygen = (...args: string[]) =>
  execFileSync(join(environmentBin("transfer"), "ssh-keygen"), args, { stdio: "pipe" });
let knownHosts: string;

beforeEach(() => {
  const home = tempFolder();
  vi.stubEnv("HOME", home);
  mkdirSync(join(home, ".ssh"));
  knownHosts = join(home, ".ssh/known_hosts");
});
afterEach(() => void vi.unstubAllEnvs());

async function logIn(changes: object, environment?: Record<string, string>, server = sftpServer) {
  const { url, options } = await server();
  return (await openStore({ url, ...options, ...changes }, environment)).store.address("~/");
}

test("refuses a host that it does not know, and says which fingerprint to add", async () => {
  const { hostKeys } = await sftpServer();
  await expect(logIn({ hostKey: undefined })).rejects.toMatchObject(failure("refused", /is not known/));
  await expect(logIn({ hostKey: undefined })).rejects.toThrow(`hostKey: "${hostKeys.ed25519!.fingerprint}"`);
  await expect(logIn({ hostKey: "unverified" })).resolves.toMatch(/home\/$/);
});

test("takes any of the host's keys, and no other host's", async () => {
  const [{ hostKeys }, other] = [await sftpServer(), (await plainSftpServer()).hostKeys.ed25519!];
  for (const hostKey of [hostKeys.ecdsa!.fingerprint, hostKeys.ecdsa!.key, [other.key, hostKeys.ed25519!.key]]) {
    await expect(logIn({ hostKey })).resolves.toMatch(/home\/$/);
  }
  for (const hostKey of [other.fingerprint, other.key]) {
    await expect(logIn({ hostKey })).rejects.toMatchObject(failure("refused", /is not the one in the link's hostKey/));
  }
});

test("reads known_hosts, hashed too", async () => {
  const { hostKeys, port } = await sftpServer();
  writeFileSync(knownHosts, `[127.0.0.1]:${port} ${hostKeys.ecdsa!.key}\n`);
  keygen("-H", "-f", knownHosts);
  await expect(logIn({ hostKey: undefined })).resolves.toMatch(/home\/$/);
  writeFileSync(knownHosts, `[127.0.0.1]:${port} ${(await plainSftpServer()).hostKeys.ed25519!.key}\n`);
  await expect(logIn({ hostKey: undefined })).rejects.toThrow("is not the one in known_hosts");
});

test("obeys the wildcards, exclusions and revocations of known_hosts", () => {
  const lines = [
    "*.a.example,!x.a.example k A",
    "# b.a.example k B",
    "b.a.example k C",
    "@revoked * k C",
    "@cert-authority * k D",
  ];
  const keysOf = (host: string, port = 22) => knownKeys(lines.join("\n"), { host, port });
  expect([keysOf("b.a.example"), keysOf("x.a.example"), keysOf("b.aXexample"), keysOf("b.a.example", 23)]).toEqual([
    ["A"],
    [],
    [],
    [],
  ]);
});

test("opens a key with its passphrase", async () => {
  const file = join(tempFolder(), "key");
  copyFileSync((await sftpServer()).keyFile, file);
  keygen("-p", "-a", "1", "-N", "open sesame", "-f", file);
  const link = { privateKey: { file }, passphrase: "${env:PHRASE}" };
  await expect(logIn(link, { PHRASE: "open sesame" })).resolves.toMatch(/home\/$/);
  await expect(logIn(link, { PHRASE: "wrong" })).rejects.toMatchObject(failure("refused", /right passphrase/));
  await expect(logIn({ privateKey: "${env:KEY}" }, { KEY: "text" })).rejects.toThrow("is not a private key");
});

test("tells a wrong login from a server that is away", async () => {
  const otherKey = { privateKey: { file: (await plainSftpServer()).keyFile } };
  await expect(logIn(otherKey)).rejects.toMatchObject(failure("refused", /key was not accepted/));
  await expect(logIn({ password: "wrong" }, {}, plainSftpServer)).rejects.toMatchObject(
    failure("refused", /password was not accepted/),
  );
  await expect(logIn({ url: `sftp://me@127.0.0.1:${await freePort()}` })).rejects.toMatchObject({
    kind: "unreachable",
  });
});

test("follows links to files and not to folders, and gives a linked folder its real address", async () => {
  const { store, folder } = await sftpStore();
  await putAll(store, { "real/a": "1" });
  for (const [target, name] of [
    ["real/a", "file"],
    ["real", "folder"],
    ["gone", "broken"],
  ])
    symlinkSync(target!, join(folder, name!));
  expect(await contentsOf(store)).toEqual({ file: "1", "real/a": "1" });
  expect(await store.address("folder/new/deep/")).toBe(await store.address("real/new/deep/"));
});

test("refuses to pass over what it cannot list or name", async () => {
  const { store, folder } = await sftpStore();
  mkdirSync(join(folder, "odd"));
  writeFileSync(Buffer.concat([Buffer.from(join(folder, "odd/")), Buffer.from([0xe9])]), "x");
  await expect(collect(store.list("odd/"))).rejects.toMatchObject(failure("refused", /not UTF-8/));
  mkdirSync(join(folder, "shut"), 0o000);
  await expect(collect(store.list("shut/"))).rejects.toMatchObject(failure("refused", /permission is denied/));
  await expect(putAll(store, { "shut/f": "x" })).rejects.toMatchObject(failure("refused", /permission is denied/));
});

test.each([sftpStore, plainSftpStore])("what replaces a private file is private (%#)", async (create) => {
  const { store, folder, leftovers } = await create();
  await putAll(store, { f: "old" });
  chmodSync(join(folder, "f"), 0o600);
  await putAll(store, { f: "new" });
  expect([statSync(join(folder, "f")).mode & 0o777, await contentsOf(store), await leftovers()]).toEqual([
    0o600,
    { f: "new" },
    [],
  ]);
});
