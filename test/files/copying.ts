import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { mapConcurrently } from "../../lib/connectors/files/concurrently.ts";
import type { FileRecord } from "../../lib/contracts/copy.ts";
import type { RunReport } from "../../lib/contracts/report.ts";
import { filesPage } from "../../lib/service/file-pages.ts";
import { Rig } from "../engine/rig.ts";
import { sftpStore } from "../support/server-stores.ts";
import { collect, localStore, putAll, s3Store, type TestStore } from "./harness.ts";

export type Files = Record<string, string | Buffer>;
export type End = TestStore & { link: object };

export async function folder(files: Files = {}): Promise<End & { root: string }> {
  const local = localStore();
  await putAll(local.store, files);
  return { ...local, link: { url: `${pathToFileURL(local.root).href}/` } };
}

export async function bucket(files: Files = {}) {
  const end = await s3Store();
  await putAll(end.store, files);
  return end;
}

export async function sftp(files: Files = {}) {
  const end = await sftpStore();
  await putAll(end.store, files);
  return end;
}

/** A store that checks what it is sent, and two that are read back. */
export const ENDS = { "a folder": folder, S3: bucket, SFTP: sftp };

export interface Options {
  source?: object;
  destination?: object;
  [option: string]: unknown;
}

export function copyJob(from: { link: object }, to: { link: object }, { source, destination, ...rest }: Options = {}) {
  return {
    source: { link: from.link, path: "in/", ...source },
    destination: { link: to.link, path: "out/", successMarker: "_SUCCESS", ...destination },
    ...rest,
  };
}

export type Copied = RunReport & { records: FileRecord[] };

export async function recordsOf(rig: Rig, runId: string): Promise<FileRecord[]> {
  const records = [];
  for (let from: number | undefined = 0; from !== undefined;) {
    const page = await filesPage(rig.engine.store.run(runId), from);
    records.push(...(page.files as FileRecord[]));
    from = page.next;
  }
  return records;
}

export async function run(job: object, rig = new Rig()): Promise<Copied> {
  const report = await rig.finish(await rig.start(job));
  return { ...report, records: await recordsOf(rig, report.runId) };
}

export async function copies(job: object, rig = new Rig()): Promise<Copied> {
  const copied = await run(job, rig);
  expect({ status: copied.status, error: copied.error }).toEqual({ status: "succeeded", error: null });
  return copied;
}

export function md5(content: string | Buffer): string {
  return createHash("md5").update(content).digest("hex");
}

export function digests(files: Files, prefix = ""): Record<string, string> {
  const named = Object.entries(files).filter(([path]) => path.startsWith(prefix));
  return Object.fromEntries(named.map(([path, content]) => [path.slice(prefix.length), md5(content)]));
}

/** The MD5 of each file in a folder, by its name there. */
export async function digestsIn({ store }: TestStore, prefix = "out/"): Promise<Record<string, string>> {
  const paths = (await collect(store.list(prefix))).map(({ path }) => path);
  const contents = await mapConcurrently(paths, async (path) => [path, (await store.get(path))!] as const);
  return digests(Object.fromEntries(contents), prefix);
}

export const MARKER = { _SUCCESS: md5("") };

export async function verify(document: object, rig = new Rig()): Promise<RunReport> {
  const request = { document, defaultName: "job", baseFolder: rig.home, variables: {} };
  return rig.finish(await rig.service.verify({ ...request, ignore: [], allowExtra: false }));
}
