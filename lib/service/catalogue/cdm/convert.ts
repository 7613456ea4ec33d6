// Turns the JSON that Huawei Cloud Data Migration exports into jobs and links.
import * as z from "zod/mini";
import { checked } from "../../calls.ts";
import type { Arrival } from "../transfer.ts";
import { counterpartOf } from "./counterparts.ts";
import { jobOptions } from "./driver.ts";
import type { CdmLink, End } from "./end.ts";
import { configValues, Settings } from "./settings.ts";

const text = z.prefault(z.string(), "");
const linkSchema = z.looseObject({ name: text, "connector-name": text, "link-config-values": configValues });
const jobSchema = z.looseObject({
  name: text,
  job_type: z.optional(z.string()),
  group_name: z.optional(z.string()),
  enabled: z.optional(z.boolean()),
  "from-link-name": text,
  "from-connector-name": z.string(),
  "from-config-values": configValues,
  "to-link-name": text,
  "to-connector-name": z.string(),
  "to-config-values": configValues,
  "driver-config-values": configValues,
});
const exportSchema = z
  .looseObject({ jobs: z.optional(z.array(jobSchema)), links: z.optional(z.array(linkSchema)) })
  .check(z.refine(({ jobs, links }) => jobs ?? links));

type CdmJob = z.output<typeof jobSchema>;

const SIDES = { from: "source", to: "destination" } as const;
const VARIABLE = /\$\{(?!(?:tableName|version|value)\})([A-Za-z_][\w.-]*)\}/g;

const linkName = (name: string): string =>
  name
    .replace(/[^\p{L}\d_-]/gu, "_")
    .replace(/^(?![\p{L}_])/u, "_")
    .slice(0, 64);

const variableOf = (name: string): string => name.toUpperCase().replace(/[^A-Z\d]/g, "_");

export function arrivalsFromCdm(document: unknown): Arrival[] {
  const { jobs = [], links = [] } = checked(exportSchema, document, "What is imported, taken for CDM's JSON");
  const arrivals: Arrival[] = [];
  const known = new Map<string, CdmLink & { notes: string[] }>();
  const variables = new Set<string>();
  for (const link of links) {
    // Two links that shared a name or a variable would lend each other their hosts or passwords.
    let name = linkName(link.name);
    for (let count = 2; variables.has(variableOf(name)); count++) name = `${linkName(link.name).slice(0, 58)}_${count}`;
    variables.add(variableOf(name));
    const settings = new Settings(link["link-config-values"]);
    const counterpart = counterpartOf(link["connector-name"]);
    const options = counterpart?.link?.(settings, variableOf(name));
    const notes = options
      ? settings.notes()
      : ["A link of its kind is not converted. Save it yourself: ferryline link save"];
    const isInJobs = counterpart !== undefined && !counterpart.standIn;
    known.set(link.name, { name, options, notes: isInJobs ? notes : [] });
    if (!isInJobs) arrivals.push({ kind: "link", name, document: options, notes });
  }
  return [...arrivals, ...jobs.map((job, index) => arrivalOf(job, job.name || `cdm-job-${index + 1}`, known))];
}

function arrivalOf(job: CdmJob, name: string, known: Map<string, CdmLink & { notes: string[] }>): Arrival {
  const notes: string[] = [];
  const standIns: Record<string, unknown> = {};
  const [from, to] = (["from", "to"] as const).map((side): End | undefined => {
    const role = SIDES[side];
    const counterpart = counterpartOf(job[`${side}-connector-name`]);
    if (!counterpart?.[role]) return void notes.push(`${job[`${side}-connector-name`]} cannot be a job's ${role}.`);
    const link = known.get(job[`${side}-link-name`]) ?? { name: linkName(job[`${side}-link-name`] || role), notes: [] };
    const settings = new Settings(job[`${side}-config-values`]);
    const end = counterpart[role]({ settings, link, notes, isBatch: job.job_type === "BATCH_JOB" });
    notes.push(...link.notes, ...settings.notes());
    if (counterpart.standIn) standIns[link.name] = link.options ?? counterpart.standIn;
    return { ...end, options: { link: link.name, ...end.options } };
  });
  if (!from || !to) return { kind: "job", name, notes };

  if (from.options.tables && to.options.table) {
    notes.push("The destination's table is not carried: each of the source's goes into one of its own name.");
    delete to.options.table;
  }
  const driver = new Settings(job["driver-config-values"]);
  const options = jobOptions(driver, (link) => known.get(link) ?? { name: linkName(link) });
  const mapping = mappingOf(from, to, notes);
  const written = JSON.stringify({
    source: from.options,
    destination: to.options,
    mapping,
    ...options,
    group: options.group ?? job.group_name,
  });
  const variables = [...new Set([...written.matchAll(VARIABLE)].map((match) => match[1]!))];
  notes.push(...driver.notes());
  if (job.enabled === false) notes.push("The job is disabled in CDM.");
  if (variables.length > 0)
    notes.push(`CDM keeps the values of ${variables.join(", ")} elsewhere. Set them under variables.`);
  if (options.schedule || /\$\{(dateformat|timestamp)/.test(written)) {
    notes.push(
      "CDM's times are in its cluster's zone, which the file does not state. Set timeZone, or they are in UTC.",
    );
  }
  const declared = variables.length > 0 && {
    variables: Object.fromEntries(variables.map((variable) => [variable, variable])),
  };
  return {
    kind: "job",
    name,
    document: { ...declared, ...(JSON.parse(written) as object) },
    draft: notes.length > 0,
    standIns,
    notes,
  };
}

function mappingOf({ columns: from }: End, { columns: to }: End, notes: string[]): object | undefined {
  if (to && to.length !== from?.length) {
    notes.push(
      "The destination's columns are not carried: the source does not list as many. They are matched by name.",
    );
    return mappingOf({ options: {}, columns: from }, { options: {} }, notes);
  }
  if (!from) return undefined;
  const fields = from.map((name, place) => (to && to[place] !== name ? { from: name, to: to[place] } : name));
  return { fields, order: to ?? from, unlisted: "exclude" };
}
