import type { LinkOptions } from "../../../job/link-schema.ts";
import type { Settings } from "./settings.ts";

/** A CDM link, as far as the file shows it. */
export interface CdmLink {
  /** Fit for a saved link. */
  name: string;
  /** Undefined where the file lacks the link. */
  options?: LinkOptions;
}

export interface Context {
  settings: Settings;
  link: CdmLink;
  /** Whether the job takes a whole database. */
  isBatch: boolean;
  /** Takes what the user must still do, apart from single settings. */
  notes: string[];
}

/** A job's source or destination. */
export interface End {
  /** Without a `link`, it gets the CDM link's name. */
  options: Record<string, unknown>;
  /** Its fields, which CDM pairs with the other end's by position. */
  columns?: string[];
}

/** How one of CDM's connectors is carried. */
export interface Counterpart {
  /**
   * For a link that is not saved yet, so that the rest of a draft can be validated. Absent where each job has a link of
   * its own, since CDM keeps part of the address, such as the bucket, with the job.
   */
  standIn?: string | LinkOptions;
  link?: (settings: Settings, variable: string) => LinkOptions | undefined;
  source?: (context: Context) => End;
  destination?: (context: Context) => End;
}

/** The password is never read: it is a placeholder, or else a secret. */
export function login(scheme: string, address: string, settings: Settings, variable: string): LinkOptions {
  const user = settings.text("username") ?? settings.text("userName") ?? settings.text("user");
  const url = `${scheme}://${user ? `${encodeURIComponent(user)}@` : ""}${address}`;
  if (settings.text("password") === undefined) return { url };
  settings.leave("password", `set ${variable}_PASSWORD, or give the link a secret`);
  return { url, password: `\${env:${variable}_PASSWORD}` };
}

export function hostAndPort(settings: Settings, host = "host"): string {
  return [settings.text(host), settings.text("port")].filter(Boolean).join(":");
}

export function qualified(schema: string | undefined, table: string | undefined): string | undefined {
  return table && [schema, table].filter(Boolean).join(".");
}

export const CREATION = { DO_NOTHING: "never", CREATE_WHEN_NOT_EXIST: "if-missing", DROP_AND_CREATE: "recreate" };
