import { FerrylineError } from "../../lib/contracts/errors.ts";
import type { Job, Link } from "../../lib/job/job.ts";
import { percentDecode, secretsOfLink } from "../../lib/job/link.ts";
import { linksOf, secretsOf } from "../../lib/job/references.ts";

/** Throws for a job that a stack cannot run. The CLI checks what it can without knowing the state bucket. */
export function admitToStack(job: Job, stateBucket?: string): void {
  for (const link of linksOf(job)) {
    const objection = objectionTo(link, stateBucket);
    if (objection) throw new FerrylineError("invalid", `${keyOf(job, link)} ${objection}`);
  }
  for (const reference of secretsOf(job)) {
    if (!("env" in reference)) continue;
    const problem = `A hash takes its key from \${env:${reference.env}}, and a stack does not have your environment.`;
    throw new FerrylineError("invalid", `${problem} Put the key in Secrets Manager, and write hash: { secret: NAME }.`);
  }
}

function keyOf(job: Job, link: Link): string {
  const side = (["source", "destination"] as const).find((each) => job[each].link.url === link.url);
  return side ? `${side}.link` : `The link ${link.name ?? link.url}`;
}

function objectionTo(link: Link, stateBucket: string | undefined): string | undefined {
  const { url } = link;
  if (url.startsWith("file:")) {
    return "is a local path, which a stack cannot reach. Use an s3:// link, or run the job without --stack.";
  }
  for (const [name, reference] of secretsOfLink(link)) {
    const written = name === "password" ? "secret: NAME" : `${name}: { secret: NAME }`;
    const fix = `Put the ${name} in Secrets Manager, and name it in the job file's link: ${written}.`;
    if ("env" in reference) {
      return `takes its ${name} from \${env:${reference.env}}, and a stack does not have your environment. ${fix}`;
    }
    if ("file" in reference) return `takes its ${name} from a file, and a stack does not have your files. ${fix}`;
    if ("typed" in reference) return `has a typed ${name}, which a stack would have to store. ${fix}`;
  }
  if (stateBucket !== undefined && reaches(link, stateBucket)) {
    return `is the stack's state bucket, ${stateBucket}, which no job may read or write. Use another bucket.`;
  }
  return undefined;
}

/** An endpoint can name a bucket too, in its host or its path. */
function reaches({ url, endpoint }: Link, bucket: string): boolean {
  const address = endpoint === undefined ? "" : new URL(endpoint).href;
  return url.toLowerCase() === `s3://${bucket}` || (percentDecode(address) ?? address).toLowerCase().includes(bucket);
}
