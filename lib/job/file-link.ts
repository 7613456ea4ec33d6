import { posix, resolve, sep } from "node:path";
import type { Expander } from "./expander.ts";
import type { Link } from "./job.ts";
import { isLoopback, percentDecode } from "./link.ts";
import { invalid } from "./mistakes.ts";
import type { LinkOptions } from "./link-schema.ts";

/** A store's root, and the folder or file in it that the link named. */
export interface FileLink {
  link: Link;
  base: string;
}

const LOCAL_ROOT = "file:///";

/** `address` is the URL after `://`. */
export async function resolveS3Link(
  key: string,
  address: string,
  options: LinkOptions,
  expand: Expander,
): Promise<FileLink> {
  const [, bucket, path = ""] = /^([\w.-]+)(?:\/(.*))?$/s.exec(address) ?? [];
  if (!bucket) {
    throw invalid(
      key,
      "names no valid bucket. Write s3://BUCKET/FOLDER/; credentials come from the AWS SDK's settings.",
    );
  }
  const { endpoint, region, ca } = options;
  const link = { url: `s3://${bucket}`, tls: s3Tls(key, options), ca, endpoint, region };
  return { link, base: await expand.path(key, path) };
}

function s3Tls(key: string, { endpoint, tls }: LinkOptions): Link["tls"] {
  if (endpoint === undefined) return tls ?? "verify";
  if (!/^https?:\/\/[^@?#]+$/i.test(endpoint) || !URL.canParse(endpoint)) {
    throw invalid(`${key}.endpoint`, "must be a URL such as https://HOST:PORT, with no user, password or query.");
  }
  const { protocol, hostname } = new URL(endpoint);
  const chosen = tls ?? (protocol === "http:" && isLoopback(hostname) ? "off" : "verify");
  if (protocol === "http:" && chosen !== "off") {
    throw invalid(`${key}.endpoint`, "is not encrypted. Use https://, or set tls: off.");
  }
  if (protocol === "https:" && chosen === "off") {
    throw invalid(`${key}.tls`, "is off, but the endpoint is encrypted. Use http://, or tls: unverified.");
  }
  return chosen;
}

/** The path of a `file://` URL, from the text after `://`. */
export function pathOfFileUrl(key: string, address: string, expand: Expander): Promise<string> {
  const path = /^(?:localhost)?(\/.*)$/s.exec(address)?.[1];
  if (path === undefined) throw invalid(key, "needs three slashes, as in file:///FOLDER/. Or write a plain path.");
  return expand.path(key, path, (literal) => {
    const decoded = percentDecode(literal);
    if (decoded === undefined)
      throw invalid(key, "has a % that begins no escape. Write it as %25, or use a plain path.");
    return decoded;
  });
}

export function resolveLocalLink(key: string, path: string, options: LinkOptions, baseFolder: string): FileLink {
  const remote = (["tls", "ca", "endpoint", "region"] as const).find((name) => options[name] !== undefined);
  if (remote) throw invalid(`${key}.${remote}`, "means nothing for local files. Remove it, or correct the link.");
  const absolute = resolve(baseFolder, path).replaceAll(sep, "/");
  return { link: { url: LOCAL_ROOT, tls: "off" }, base: normalise(namesFolder(path) ? `${absolute}/` : absolute) };
}

/** A path below the link, from the store's root. An S3 key is literal text, in which ".." is a name like any other. */
export function pathBelow({ link, base }: FileLink, path: string): string {
  const joined = asFolder(base) + path.replace(/^\//, "");
  return link.url === LOCAL_ROOT ? normalise(joined) : joined;
}

export function isFolder(path: string): boolean {
  return path === "" || path.endsWith("/");
}

export function asFolder(path: string): string {
  return isFolder(path) ? path : `${path}/`;
}

function namesFolder(localPath: string): boolean {
  return /(^|\/)\.{0,2}$/.test(localPath);
}

function normalise(localPath: string): string {
  return posix.join("/", localPath, namesFolder(localPath) ? "/" : "").slice(1);
}
