import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import type { OpenLink } from "../contracts/connector.ts";
import { errorCode, FerrylineError } from "../contracts/errors.ts";
import type { Link, LinkSecret, SecretReference, Side } from "../job/job.ts";
import { secretsOfLink } from "../job/link.ts";

/** Where this process finds what links refer to. Nothing in it is ever stored. */
export interface Keyring {
  environment: Record<string, string | undefined>;
  /** Passwords that were typed, by their link's URL. */
  typed: Map<string, string>;
}

/** Where a command that goes on with an earlier run takes a password that was typed for it. */
export function passwordVariable(side: Side): string {
  return `FERRYLINE_${side.toUpperCase()}_PASSWORD`;
}

export async function readKey(reference: SecretReference, keyring: Keyring): Promise<string> {
  if ("secret" in reference)
    return (await (await import("./secrets-manager.ts")).readSecret(reference.secret)).password!;
  const key = keyring.environment[reference.env];
  if (key) return key;
  throw new FerrylineError(
    "invalid",
    `A key should be in the environment variable ${reference.env}, which is not set.`,
  );
}

export async function openLink(link: Link, side: Side, keyring: Keyring): Promise<OpenLink> {
  const credentials: OpenLink["credentials"] = {};
  for (const [name, reference] of secretsOfLink(link)) {
    if ("secret" in reference) {
      const { user, password } = await (await import("./secrets-manager.ts")).readSecret(reference.secret);
      Object.assign(credentials, name === "password" ? { user, password } : { [name]: password });
    } else {
      credentials[name] = await readAtHand(`The ${name} of ${link.url}`, reference, link, side, keyring);
    }
  }
  return { ...link, credentials, readKey: (reference) => readKey(reference, keyring) };
}

/** Throws unless this process has those of a link's secrets that it must bring itself. */
export async function requireSecrets(link: Link, side: Side, keyring: Keyring): Promise<void> {
  for (const [name, reference] of secretsOfLink(link)) {
    if (!("secret" in reference)) await readAtHand(`The ${name} of ${link.url}`, reference, link, side, keyring);
  }
}

async function readAtHand(
  what: string,
  reference: Exclude<LinkSecret, { secret: string }>,
  link: Link,
  side: Side,
  keyring: Keyring,
): Promise<string> {
  if ("file" in reference) {
    try {
      return (await readFile(reference.file.replace(/^~/, homedir), "utf8")).replace(/\r?\n$/, "");
    } catch (error) {
      const problem = `should be in the file ${reference.file}, which cannot be read (${errorCode(error)})`;
      throw new FerrylineError("invalid", `${what} ${problem}.`);
    }
  }
  const secret = "env" in reference ? keyring.environment[reference.env] : keyring.typed.get(link.url);
  if (secret !== undefined) return secret;
  throw new FerrylineError(
    "invalid",
    "env" in reference
      ? `${what} should be in the environment variable ${reference.env}, which is not set.`
      : `${what} was typed, so it was not stored. Give it again in ${passwordVariable(side)}.`,
  );
}
