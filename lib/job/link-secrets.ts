// No message here repeats a value, since any of them may be a secret.
import { resolve } from "node:path";
import type { Link, LinkSecret, SecretName } from "./job.ts";
import { environmentReference } from "./link.ts";
import type { LinkOptions } from "./link-schema.ts";
import { invalid } from "./mistakes.ts";

export interface WrittenSecret {
  reference?: Link["password"];
  typed?: string;
}

export interface LinkSecrets {
  link: Pick<Link, "password" | "secrets">;
  typedPassword?: string;
}

const BY_REFERENCE = 'Write "${env:NAME}", { secret: NAME } or { file: PATH }.';
const NAMES: SecretName[] = ["privateKey", "passphrase", "token", "query", "accessKeyId", "secretAccessKey"];

/** `decode` answers undefined for a text with a bad escape. */
export function readPassword(
  key: string,
  written: string,
  decode: (text: string) => string | undefined = (text) => text,
): WrittenSecret {
  const reference = environmentReference(written);
  if (reference) return { reference };
  if (/(?<!\$)\$\{(env:|.*\})/.test(written)) {
    throw invalid(
      key,
      "has a password with ${…} in it. Write ${env:NAME} as the whole password, or $${ for a literal ${.",
    );
  }
  const typed = decode(written.replaceAll("$${", () => "${"));
  if (typed === undefined)
    throw invalid(key, "has a password with a % that begins no escape. In a URL, write % as %25.");
  return typed === "" ? {} : { reference: { typed: true }, typed };
}

/** The link's one password, from its URL or its options. */
export function onePassword(key: string, inUrl: WrittenSecret[], { password, secret }: LinkOptions): WrittenSecret {
  const passwords = [...inUrl];
  if (password) passwords.push(readPassword(`${key}.password`, password));
  if (secret) passwords.push({ reference: { secret } });
  if (passwords.length > 1) throw invalid(key, "has more than one password. Keep one: in the URL, password or secret.");
  return passwords[0] ?? {};
}

/** All secrets of a file store's link. One of them may be written out, and is then the run's typed password. */
export function resolveSecrets(
  key: string,
  password: WrittenSecret,
  options: LinkOptions,
  baseFolder: string,
): LinkSecrets {
  const typed = password.typed === undefined ? [] : [password.typed];
  const secrets: Link["secrets"] = {};
  for (const name of NAMES) {
    const written = options[name];
    if (written === undefined) continue;
    secrets[name] = referenceOf(`${key}.${name}`, written, baseFolder);
    if (!("typed" in secrets[name])) continue;
    if (name !== "token" && name !== "query") throw invalid(`${key}.${name}`, `cannot be written out. ${BY_REFERENCE}`);
    typed.push(written as string);
  }
  if (typed.length > 1) {
    throw invalid(
      key,
      `has more than one of a password, a token and a query written out. For the others: ${BY_REFERENCE}`,
    );
  }
  const link = { password: password.reference, secrets: Object.keys(secrets).length > 0 ? secrets : undefined };
  return { link, typedPassword: typed[0] };
}

function referenceOf(key: string, written: NonNullable<LinkOptions[SecretName]>, baseFolder: string): LinkSecret {
  if (typeof written === "string") {
    const reference = environmentReference(written);
    if (reference || !written.includes("${")) return reference ?? { typed: true };
    throw invalid(key, "can hold ${…} only as ${env:NAME}, for the whole of it.");
  }
  const { secret, file } = written;
  if ((secret === undefined) === (file === undefined)) throw invalid(key, `needs one source. ${BY_REFERENCE}`);
  if (secret !== undefined) return { secret };
  return { file: file!.startsWith("~/") ? file! : resolve(baseFolder, file!) };
}
