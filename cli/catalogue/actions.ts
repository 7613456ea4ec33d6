import { dirname, parse, resolve } from "node:path";
import { stringify } from "yaml";
import type { Page, PageRequest, Version } from "../../lib/contracts/catalogue.ts";
import type { LinkOptions } from "../../lib/job/link-schema.ts";
import { allItems } from "../../lib/service/pages.ts";
import type { Backend } from "../backend.ts";
import { columns, count } from "../format.ts";
import { readDocument } from "../job-file.ts";
import { print, RUN_FAILED, type CommonFlags } from "../session.ts";

export { startGroup } from "./start-group.ts";
export { exportAll, importFile } from "./transfer.ts";

export interface Context<Flags = object> {
  backend: Backend;
  flags: CommonFlags & Flags;
  /** The command that this one is below. */
  kind: "job" | "link" | "group";
}

async function printTable<Item>(
  { flags }: Context,
  pageAt: (request: PageRequest) => Promise<Page<Item>>,
  heads: string[],
  cells: (item: Item) => string[],
): Promise<void> {
  print(flags, await allItems(pageAt), (items) =>
    items.length === 0 ? "None." : columns([heads, ...items.map(cells)]),
  );
}

function printSaved({ flags, kind }: Context, saved: Version): void {
  print(
    flags,
    saved,
    () => `Saved the ${kind} ${saved.name} as version ${saved.version}${saved.draft ? ", a draft" : ""}.`,
  );
}

function printDocument({ flags }: Context, saved: { document: unknown }): void {
  print(flags, saved, ({ document }) => stringify(document, { lineWidth: 0 }).trimEnd());
}

export async function saveJob(
  context: Context<{ name?: string; draft?: boolean; note?: string }>,
  path: string,
): Promise<void> {
  const { draft, note } = context.flags;
  const written = await readDocument(path);
  const own = (written as { name?: unknown } | null)?.name;
  const name = context.flags.name ?? (typeof own === "string" ? own : parse(path).name);
  const document = typeof own === "string" ? { ...(written as object), name } : written;
  const baseFolder = dirname(resolve(path));
  printSaved(context, await context.backend.operations.saveJob({ name, document, baseFolder, draft, note }));
}

export function listJobs(context: Context<{ group?: string; search?: string }>): Promise<void> {
  const { group, search } = context.flags;
  return printTable(
    context,
    (page) => context.backend.operations.jobs({ ...page, group, search }),
    ["JOB", "GROUP", "VERSION", "STATUS", "LAST RUN", "NEXT"],
    (job) => [
      job.name,
      job.group,
      `${job.version}${job.draft ? " (draft)" : ""}`,
      job.status,
      job.lastRun?.runId ?? "",
      job.nextFiring ?? "",
    ],
  );
}

export async function showJob(context: Context, name: string, version?: number): Promise<void> {
  printDocument(context, await context.backend.operations.job({ name, version }));
}

export async function diff({ backend, flags }: Context, name: string, from?: number, to?: number): Promise<void> {
  print(flags, await backend.operations.diff({ name, from, to }), ({ diff }) => diff.trimEnd() || "No difference.");
}

export async function submit({ backend, flags }: Context, name: string): Promise<void> {
  print(
    flags,
    await backend.operations.submitJob({ name }),
    ({ version }) => `Runs of ${name} use version ${version}.`,
  );
}

export function versions(context: Context, name: string): Promise<void> {
  return printTable(
    context,
    (page) => context.backend.operations[context.kind === "job" ? "versions" : "linkVersions"]({ ...page, name }),
    ["VERSION", "SAVED", "NOTE"],
    ({ version, draft, savedAt, note = "" }) => [`${version}${draft ? " (draft)" : ""}`, savedAt, note],
  );
}

export async function rollBack(context: Context, name: string, version: number): Promise<void> {
  const operation = context.kind === "job" ? "rollBackJob" : "rollBackLink";
  printSaved(context, await context.backend.operations[operation]({ name, version }));
}

export async function remove({ backend, flags, kind }: Context, name: string): Promise<void> {
  const deletion = await backend.operations[kind === "job" ? "deleteJob" : "deleteLink"]({ name });
  print(
    flags,
    deletion,
    () => `Deleted the ${kind} ${name}. To bring it back, roll back to version ${deletion.version - 1}.`,
  );
}

export async function saveLink(
  context: Context<{ secret?: string; readOnly?: boolean; note?: string }>,
  name: string,
  link: string,
): Promise<void> {
  const { secret, readOnly, note } = context.flags;
  const isFile = /\.(ya?ml|json)$/i.test(link) && !link.includes("://");
  const written = isFile ? await readDocument(link, "link") : link;
  const options = typeof written === "string" ? { url: written } : (written as object);
  const document = { ...options, ...(secret && { secret }), ...(readOnly && { readOnly }) };
  const baseFolder = isFile ? dirname(resolve(link)) : process.cwd();
  printSaved(context, await context.backend.operations.saveLink({ name, document, baseFolder, note }));
}

export function listLinks(context: Context): Promise<void> {
  return printTable(
    context,
    (page) => context.backend.operations.links(page),
    ["LINK", "VERSION", "URL"],
    ({ name, version, document }) => [name, String(version), (document as LinkOptions).url],
  );
}

export async function showLink(context: Context, name: string): Promise<void> {
  printDocument(context, await context.backend.operations.link({ name }));
}

export async function checkLink({ backend, flags }: Context, name: string): Promise<void> {
  const result = await backend.operations.checkLink({ name });
  print(flags, result, ({ error }) => error ?? `The link ${name} answers.`);
  if (!result.reachable) process.exitCode = RUN_FAILED;
}

export function listGroups(context: Context): Promise<void> {
  return printTable(
    context,
    (page) => context.backend.operations.groups(page),
    ["GROUP", "JOBS"],
    ({ name, jobs }) => [name, count(jobs)],
  );
}
