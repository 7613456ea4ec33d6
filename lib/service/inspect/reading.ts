import type { Source } from "../../contracts/source.ts";
import type { Job } from "../../job/job.ts";
import { resolveJob } from "../../job/resolve.ts";
import { Catalogue } from "../../store/catalogue.ts";
import type { StartRequest } from "../operations.ts";
import type { Host } from "../run-service.ts";

/** A job needs a destination. This one needs no secret, and is never opened. */
export const NOWHERE = "s3://unused/";

/** Throws unless the job could be saved and run here. */
export async function admitted(host: Host, { document, plannedAt, ...context }: StartRequest): Promise<Job> {
  const { job } = await resolveJob(document, {
    ...context,
    plannedAt: new Date(plannedAt ?? Date.now()),
    savedLink: (name) => Catalogue.of(host.engine.store).link(name),
    stored: true,
  });
  await host.admit?.(job);
  return job;
}

/** A job that only reads, so that looking at a link passes every guard that running a job does. */
export function readingJob(host: Host, job: object, context?: Omit<StartRequest, "document">): Promise<Job> {
  const document = { ...job, destination: { link: NOWHERE } };
  return admitted(host, { defaultName: "browse", baseFolder: "/", variables: {}, ...context, document });
}

export async function withSource<T>({ engine }: Host, job: Job, work: (source: Source) => Promise<T>): Promise<T> {
  const source = await engine.openSource(job);
  try {
    return await work(source);
  } finally {
    await source.close();
  }
}
