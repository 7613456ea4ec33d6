import type * as z from "zod/mini";
import { FerrylineError } from "../contracts/errors.ts";
import { linkSchema, type LinkOptions } from "./link-schema.ts";
import { invalid, isWord } from "./mistakes.ts";
import { familyOf, type Family } from "./options.ts";
import { jobSchema, type ParsedJob } from "./schema.ts";

type Issue = z.core.$ZodIssue;

/** Checks a job file's shape and fills in its defaults. */
export function parseJob(document: unknown): ParsedJob {
  return parse(jobSchema, document, []);
}

/** For a link on its own: its options, or its URL. */
export function parseLink(document: unknown): LinkOptions {
  const written = typeof document === "string" ? { url: document } : document;
  parse(linkSchema, written, ["link"]);
  return written as LinkOptions;
}

export function parse<Parsed>(schema: z.ZodMiniType<Parsed>, document: unknown, root: string[]): Parsed {
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  const { path, message } = mostTelling(result.error.issues);
  const key = [...root, ...path]
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${isWord(String(step)) ? String(step) : "…"}`))
    .join("");
  const sentence = message.startsWith(".") ? key + message : `${key || ".The job"} ${message}`;
  throw new FerrylineError("invalid", sentence.slice(1));
}

/** A misspelt key explains the missing one, and of a union's branches only the one of the right type has news. */
function mostTelling(issues: Issue[]): Issue {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  if (issue.code !== "invalid_union") return issue;
  const branch = issue.errors.find((found) => found.some(({ path }) => path.length > 0));
  if (!branch) return issue;
  const inner = mostTelling(branch);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

const FAMILY_NAMES: Record<Family, string> = { database: "a database", files: "a file store" };

/** Refuses the options, as they were `written`, that belong to the other family of links and are not `taken`. */
export function checkFamily(
  key: string,
  schema: z.ZodMiniObject,
  written: object,
  family: Family,
  taken: readonly string[],
): void {
  for (const [name, value] of Object.entries(written)) {
    const needed = familyOf(schema.shape[name] as z.ZodMiniType);
    if (value !== undefined && needed && needed !== family && !taken.includes(name)) {
      const cause = `is for ${FAMILY_NAMES[needed]}, and this link is ${FAMILY_NAMES[family]}`;
      throw invalid(`${key}.${name}`, `${cause}. Remove it, or correct the link.`);
    }
  }
}
