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
} from "./options.ts";

export const linkSchema = section(
  {
    url: described(
      template,
      "`postgres://USER@HOST:PORT/DATABASE`, `mysql://USER@HOST:PORT/DATABASE`, `s3://BUCKET/FOLDER/`, `file:///FOLDER/`, or a local path.",
    ),
    password: optional(
      anyText,
      "`${env:NAME}` reads it from the environment. A password that is written out is never stored, so `resume` needs it again.",
      "database",
    ),
    secret: optional(plainText, "The name or ARN of a Secrets Manager secret that holds the password.", "database"),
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
  },
  ["auth"],
);

export const link = z.union(
  [template, linkSchema],
  mustBe("a link's name, a URL, a local path, or options with a url"),
);
export const linkOption = described(
  link,
  "A name from `links`, a URL, a local path from the job file's folder, or a link.",
);

export type LinkOptions = z.input<typeof linkSchema>;
