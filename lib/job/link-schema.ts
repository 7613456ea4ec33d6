import * as z from "zod/mini";
import {
  anyText,
  choice,
  defaulted,
  described,
  flag,
  mustBe,
  optional,
  plainText,
  section,
  template,
  wholeNumber,
} from "./options.ts";
import { ownSections } from "./systems/systems.ts";

/** Where a secret is kept. */
const secretOption = z.union(
  [
    template,
    section({
      secret: optional(plainText, "A Secrets Manager secret's name or ARN."),
      file: optional(plainText, "A local file."),
    }),
  ],
  mustBe('"${env:NAME}", { secret: NAME } or { file: PATH }'),
);

export const linkSchema = section({
  url: described(
    template,
    "`postgres://USER@HOST:PORT/DATABASE`, `mysql://USER@HOST:PORT/DATABASE`, `s3://BUCKET/FOLDER/`, `sftp://`, `ftp://`, `ftps://` or `webhdfs://USER@HOST:PORT/FOLDER/`, `https://HOST/FILE`, `file:///FOLDER/`, or a local path.",
  ),
  password: optional(
    anyText,
    "`${env:NAME}` reads it from the environment. A password that is written out is never stored, so `resume` needs it again.",
  ),
  secret: optional(plainText, "The name or ARN of a Secrets Manager secret that holds the password."),
  auth: optional(
    choice(["password", "iam"]),
    "PostgreSQL and MySQL on RDS: `iam` logs in as the URL's user with the AWS SDK's credentials, and no password.",
  ),
  readOnly: defaulted(flag, false, "Refuses the link as a destination."),
  tls: optional(
    choice(["verify", "unverified", "off"]),
    "Whether to encrypt, and to check the server's certificate. The default is `verify`, and `off` for a loopback host.",
  ),
  ca: optional(
    plainText.check(
      z.regex(/-----BEGIN CERTIFICATE-----/, "must be the PEM text of a certificate, not a file's name."),
    ),
    "PEM text of the certificate authorities to trust.",
  ),
  endpoint: optional(plainText, "The URL of an S3-compatible store, such as MinIO or OBS.", "files"),
  region: optional(plainText, "The S3 bucket's region.", "files"),
  accessKeyId: optional(secretOption, "S3: the link's own key, in place of the AWS SDK's.", "files"),
  secretAccessKey: optional(secretOption, "S3: that key's secret.", "files"),
  role: optional(plainText, "S3: the ARN of a role to assume.", "files"),
  externalId: optional(plainText, "S3: the external ID that the role's trust policy asks for.", "files"),
  hostKey: optional(
    z.union([plainText, z.array(plainText).check(z.minLength(1))], mustBe("a fingerprint, or a list of them")),
    "SFTP: the server's fingerprint (`SHA256:…`) or public key, or `unverified`. The default is what `known_hosts` says.",
    "files",
  ),
  privateKey: optional(secretOption, "SFTP: the user's key, in OpenSSH, PEM or PuTTY form.", "files"),
  passphrase: optional(secretOption, "SFTP: what opens that key.", "files"),
  connections: optional(
    wholeNumber(1, 32),
    "FTP: the most connections that one worker opens. The default is 4.",
    "files",
  ),
  token: optional(secretOption, "HTTP: a bearer token. WebHDFS: a delegation token. S3: a session token.", "files"),
  query: optional(secretOption, "HTTP: a query string that is secret, such as a signature.", "files"),
  parameters: optional(
    z.record(z.string(), z.union([anyText, z.int(), flag]), mustBe("names and their values")),
    "HTTP: query parameters that are not secret. Variables and macros expand in their values.",
    "files",
  ),
  ...ownSections("link"),
});

export const link = z.union(
  [template, linkSchema],
  mustBe("a link's name, a URL, a local path, or options with a url"),
);
export const linkOption = described(
  link,
  "A name from `links`, a URL, a local path from the job file's folder, or a link.",
);

export type LinkOptions = z.input<typeof linkSchema>;
