import type { IRole } from "aws-cdk-lib/aws-iam";
import type { IDatabaseCluster, IDatabaseInstance } from "aws-cdk-lib/aws-rds";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { SecretName } from "../lib/job/job.ts";
import type { LinkOptions } from "../lib/job/link-schema.ts";

type Plain = Partial<Omit<LinkOptions, "password" | "secret" | "role" | SecretName>>;
type Secrets = { readonly [Name in SecretName]?: ISecret | { secret: string } };

/** A job file's link, in which constructs may stand for names. It needs a `url`, `bucket`, `database` or `secret`. */
export interface LinkProps extends Plain, Secrets {
  readonly bucket?: IBucket;
  /** The folder of `bucket` that jobs are granted, and that their paths start from. @default - the whole bucket */
  readonly path?: string;

  /** Gives the address and, unless the link has its own login, the secret. The functions are let in to its port. */
  readonly database?: IDatabaseInstance | IDatabaseCluster;
  /** With no `url`. @default - the one that the database was created with, or that the secret names */
  readonly databaseName?: string;
  /** With no `url`. @default - the secret's `username` */
  readonly user?: string;
  /** With no `url`: RDS's name for it, such as `aurora-mysql`. @default - the database's, or the secret's */
  readonly engine?: string;
  /** For `auth: "iam"` with no `database`: the `db-…`, `cluster-…` or `prx-…` ID that the login is granted on. */
  readonly resourceId?: string;

  /**
   * The password, or RDS's JSON with `username` and `password`; as a construct, a name or an ARN.
   * One that also holds `engine` and `host` is a whole link.
   */
  readonly secret?: ISecret | string;
  /** A role that an S3 link assumes. The role is then all that is granted. */
  readonly role?: IRole | string;

  /** A system's own options, under its name. */
  readonly [system: string]: unknown;
}
