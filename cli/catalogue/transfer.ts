import { dirname, resolve } from "node:path";
import type { Bundle, Imported } from "../../lib/contracts/catalogue.ts";
import type { ArgumentOf, ExportRequest, Operations } from "../../lib/service/operations.ts";
import { allItems } from "../../lib/service/pages.ts";
import { readDocument } from "../job-file.ts";
import { print, RUN_FAILED } from "../session.ts";
import type { Context } from "./actions.ts";

/** With one more job, a request stays well under the 6 MB that a Lambda takes, and under its time. */
const REQUEST = { characters: 512 * 1024, jobs: 50 };

export async function exportAll(
  { backend: { operations }, flags, kind }: Context<{ group?: string[] }>,
  names: string[],
): Promise<void> {
  const wanted: ExportRequest = { groups: flags.group };
  if (names.length > 0) wanted[`${kind}s`] = names;
  else if (kind === "link") wanted.links = (await allItems((page) => operations.links(page))).map(({ name }) => name);

  print({ json: true }, await wholeExport(operations, wanted), String);
}

export async function wholeExport(operations: Operations, wanted: ExportRequest): Promise<Bundle> {
  const bundle: Bundle = await operations.export(wanted);
  while (bundle.next !== undefined) {
    const { links, jobs, drafts, next } = await operations.export({ ...wanted, after: bundle.next });
    Object.assign(bundle.links, links);
    bundle.jobs.push(...jobs);
    bundle.drafts.push(...drafts);
    bundle.next = next;
  }
  return bundle;
}

export async function importFile({ backend, flags }: Context<{ replace?: boolean }>, path: string): Promise<void> {
  const request = {
    document: await readDocument(path, "export"),
    baseFolder: dirname(resolve(path)),
    replace: flags.replace,
  };
  const imported = await wholeImport(backend.operations, request);
  const words = {
    saved: "saved",
    drafted: "saved as a draft, to be submitted",
    exists: "left alone, since the name is taken",
    invalid: "not saved",
  };
  const describe = ({ kind, name, outcome, notes }: Imported): string =>
    [`${kind} ${name}: ${words[outcome]}`, ...notes].join("\n  ");
  print(flags, imported, () => imported.map(describe).join("\n") || "The file holds no jobs or links.");
  if (imported.some(({ outcome }) => outcome === "invalid")) process.exitCode = RUN_FAILED;
}

export async function wholeImport(operations: Operations, request: ArgumentOf<"import">): Promise<Imported[]> {
  const imported: Imported[] = [];
  for (const [index, document] of [...portionsOf(request.document)].entries()) {
    const outcomes = await operations.import({ ...request, document });
    imported.push(...outcomes.filter(({ kind }) => index === 0 || kind === "job"));
  }
  return imported;
}

/** An export's links go with the first portion. CDM's go with each, since its jobs cannot be converted without them. */
function* portionsOf(document: unknown): Iterable<unknown> {
  const whole = document as { jobs?: unknown; links?: unknown } | null;
  if (!Array.isArray(whole?.jobs)) {
    yield document;
    return;
  }
  let portion = { ...whole, jobs: [] as unknown[] };
  let characters = 0;
  for (const job of whole.jobs) {
    if (characters > REQUEST.characters || portion.jobs.length === REQUEST.jobs) {
      yield portion;
      portion = { ...whole, links: "format" in whole ? undefined : whole.links, jobs: [] };
      characters = 0;
    }
    portion.jobs.push(job);
    characters += JSON.stringify(job).length;
  }
  yield portion;
}
