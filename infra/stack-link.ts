import { Token } from "aws-cdk-lib";
import { Grant, type IGrantable } from "aws-cdk-lib/aws-iam";
import { Bucket, type IBucket } from "aws-cdk-lib/aws-s3";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { Construct } from "constructs";
import type { DeclaredLink } from "../functions/shared/declaration.ts";
import { isLinkName } from "../lib/job/resolve-link.ts";
import { grantExporting, grantReading } from "./bucket-grants.ts";
import { iamLoginGrant, secretOfDatabase, urlOfDatabase } from "./database-links.ts";
import type { LinkProps } from "./link-props.ts";
import { grantSecret, isSecret, secretId } from "./secret-grants.ts";

/** One of the construct's `links`: what the catalogue is told of it, and what it needs granted. */
export class StackLink {
  readonly props: LinkProps;
  readonly document: DeclaredLink;
  readonly secrets: (ISecret | string)[] = [];
  /** Where the functions reach a bucket as themselves. */
  readonly bucket: IBucket | undefined;
  readonly #scope: Construct;
  readonly #name: string;
  readonly #grantLogin: ((grantee: IGrantable) => void) | undefined;

  constructor(scope: Construct, name: string, written: LinkProps | string) {
    this.#scope = scope;
    this.#name = name;
    const props = (this.props = typeof written === "string" ? { url: written } : { ...written });
    this.#requireOneAddress();
    const {
      bucket,
      path = "",
      database,
      databaseName,
      user,
      engine,
      resourceId,
      role,
      secret: own,
      ...options
    } = props;
    const refuse = (reason: string): never => this.refuse(reason);
    const isIam = props.auth === "iam";
    if (resourceId && !isIam) refuse('has a resourceId, which is for auth: "iam". Add that, or remove it.');

    const url = bucket
      ? `s3://${bucket.bucketName}/${path.replace(/^\/+|\/+$/g, "")}`.replace(/\/?$/, "/")
      : (props.url ?? (database && urlOfDatabase(database, props, refuse)));
    const secret = own ?? (database && !isIam ? secretOfDatabase(database, props, refuse) : undefined);
    this.document = {
      ...Object.fromEntries(Object.entries(options).map(([key, value]) => [key, this.#withSecretNamed(value)])),
      url,
      address: url === undefined ? { engine, user, dbname: databaseName } : undefined,
      secret: secret && this.#use(secret),
      role: typeof role === "object" ? role.roleArn : role,
    };
    this.#grantLogin = isIam ? iamLoginGrant(scope, props, refuse) : undefined;
    const bucketName = props.accessKeyId || role ? undefined : /^s3:\/\/([^/]+)/i.exec(url ?? "")?.[1];
    this.bucket = bucketName ? (bucket ?? Bucket.fromBucketName(scope, `Link-${name}`, bucketName)) : undefined;
  }

  get assumesRole(): boolean {
    return this.document.role !== undefined;
  }

  grant(grantee: IGrantable): void {
    for (const secret of this.secrets) grantSecret(this.#scope, secret, grantee);
    this.#grantLogin?.(grantee);
    if (this.assumesRole && !this.props.accessKeyId) {
      Grant.addToPrincipal({ grantee, actions: ["sts:AssumeRole"], resourceArns: [this.document.role as string] });
    }
    if (this.bucket) (this.props.readOnly ? grantReading : grantExporting)(this.bucket, grantee, this.#keyPatterns());
  }

  refuse(reason: string): never {
    throw new Error(`${this.#scope.node.path}: links.${this.#name} ${reason}`);
  }

  #requireOneAddress(): void {
    const { url, bucket, path, database, secret, databaseName, user, engine } = this.props;
    if (!isLinkName(this.#name)) this.refuse("needs another name: a letter, then up to 63 letters, digits, _ or -.");
    if (typeof (bucket ?? database) === "string") this.refuse("has a name where a construct belongs. Give it a url.");
    const addresses = [url, bucket, database].filter(Boolean).length;
    if (addresses > 1) this.refuse("has more than one of url, bucket and database. Keep one.");
    if (addresses === 0 && !secret) this.refuse("has no address. Add url, bucket or database.");
    if (path !== undefined && !bucket) this.refuse("has a path, which is for bucket. Put it in the url.");
    if ((url ?? bucket) && (databaseName ?? user ?? engine)) {
      this.refuse("has a databaseName, user or engine, which make up a database's URL. Put them in the url.");
    }
  }

  #withSecretNamed(value: unknown): unknown {
    if (isSecret(value)) return { secret: this.#use(value) };
    const written = Object(value) as { secret?: ISecret | string };
    return written.secret === undefined ? value : { ...written, secret: this.#use(written.secret) };
  }

  #use(secret: ISecret | string): string {
    if (typeof secret === "string" && (/[*?]/.test(secret) || secret.startsWith("${Token["))) {
      this.refuse("has a secret that may stand for any name or ARN. Give the secret's construct, or its exact name.");
    }
    this.secrets.push(secret);
    return secretId(secret);
  }

  /** A URL's path is a folder, or else either a folder or a file. What follows a macro is not known. */
  #keyPatterns(): string[] {
    const path = this.document.url!.replace(/^s3:\/\/[^/]+\/?/i, "");
    const [fixed = "", ...varying] = path.split(/\$\{(?!Token\[)/);
    // IAM has this way to write a wildcard's character as itself.
    const literal = Token.isUnresolved(fixed) ? fixed : fixed.replace(/[*?$]/g, "${$&}");
    return varying.length > 0 || /(^|\/)$/.test(fixed) ? [`${literal}*`] : [literal, `${literal}/*`];
  }
}
