import { toFailure } from "../lib/contracts/errors.ts";
import type { Operations } from "../lib/service/operations.ts";

/** Lets a job be resolved here against the saved links of any backend. */
export function savedLinksVia(link: Operations["link"]): (name: string) => Promise<unknown> {
  return (name) =>
    link({ name }).then(
      ({ document }) => document,
      (error: Error) => (toFailure(error).kind === "invalid" ? undefined : Promise.reject(error)),
    );
}
