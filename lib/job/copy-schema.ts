import * as z from "zod/mini";
import { anyText, choice, flag, mustBe, optional, plainText, section, wholeNumber } from "./options.ts";

const packing = choice(["gzip", "zip", "tar.gz"]);

const key = {
  key: optional(anyText, "`${env:NAME}`: the environment variable that holds the key, as 64 hexadecimal digits."),
  secret: optional(plainText, "The name or ARN of a Secrets Manager secret that holds the key."),
};

const iv = anyText.check(z.regex(/^([0-9a-f]{24}|[0-9a-f]{32})$/i, "must be 24 or 32 hexadecimal digits, in quotes."));

/** See docs/file-copies.md. */
export const fileReadingOptions = {
  md5Suffix: optional(
    plainText.check(z.regex(/^[^/]+$/, "must be the end of a name, such as .md5.")),
    "Each file must match the MD5 in its sidecar, whose name is the file's with this added, such as `.md5`.",
    "files",
  ),
  decrypt: optional(
    section({ ...key, iv: optional(iv, "For files that other programs encrypted whole, with this IV and the key.") }),
    "Decrypts AES-256-GCM.",
    "files",
  ),
  unpack: optional(
    z.union([packing, z.array(packing).check(z.minLength(1))], mustBe("gzip, zip or tar.gz, or a list of them")),
    "In a copy, unpacks the files whose names say that they are of these kinds. Others pass as they are.",
    "files",
  ),
  maxUnpackRatio: optional(
    wholeNumber(1, 1_000_000),
    "A file that unpacks to more than 64 MB and this many times its size fails. The default is 200.",
    "files",
  ),
};

export const fileWritingOptions = {
  flatten: optional(flag, "In a copy, puts all files in the one folder. Two of the same name fail the run.", "files"),
  copyContentType: optional(
    flag,
    "In a copy, gives each object its source's Content-Type, or else the one that its name suggests. The default is true.",
    "files",
  ),
  encrypt: optional(section(key), "Encrypts each file with AES-256-GCM before it leaves the worker.", "files"),
  kmsKey: optional(
    plainText.check(z.regex(/^[\w:/.-]+$/, "must be the ARN, ID or alias of a KMS key.")),
    "Has S3 encrypt every object with this KMS key: its ARN, ID or alias.",
    "files",
  ),
};
