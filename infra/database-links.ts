import { Stack, Token, Tokenization } from "aws-cdk-lib";
import { Grant, type IGrantable } from "aws-cdk-lib/aws-iam";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { Construct } from "constructs";
import { databaseUrl } from "../functions/shared/declaration.ts";
import type { LinkProps } from "./link-props.ts";

type Database = NonNullable<LinkProps["database"]>;
type Refuse = (reason: string) => never;

export function urlOfDatabase(database: Database, link: LinkProps, refuse: Refuse): string {
  const { hostname, port } = "clusterEndpoint" in database ? database.clusterEndpoint : database.instanceEndpoint;
  const created = database.node.defaultChild as { dbName?: string; databaseName?: string } | undefined;
  const address = {
    engine: link.engine ?? database.engine?.engineType ?? refuse("has a database of no known engine. Add engine."),
    dbname: link.databaseName ?? created?.dbName ?? created?.databaseName ?? refuse("needs a databaseName."),
    host: hostname,
    port: Tokenization.stringifyNumber(port),
    user: link.user,
  };
  return databaseUrl(address, (text) => (Token.isUnresolved(text) ? text : encodeURIComponent(text)));
}

/** The master user's, so it will not do for a link that names a user. */
export function secretOfDatabase(database: Database, { user }: LinkProps, refuse: Refuse): ISecret {
  const { secret } = database as { secret?: ISecret };
  if (secret && user === undefined) return secret;
  return refuse(`has no password for ${user ?? "its database"}. Add secret, or user and auth: "iam".`);
}

export function iamLoginGrant(scope: Construct, link: LinkProps, refuse: Refuse): (grantee: IGrantable) => void {
  const { database, resourceId, url = "" } = link;
  const user = link.user ?? decodeURIComponent(/^[^/]*\/\/([^@/:]+)@/.exec(url)?.[1] ?? "");
  if (user === "") refuse("logs in with IAM, and names no user. Add user, or USER@ to its url.");
  if (/[*?]/.test(user)) refuse("has a user whose name IAM would read as a wildcard. Use another user.");
  if (database && !resourceId) return (grantee) => void database.grantConnect(grantee, user);
  if (!resourceId) refuse("logs in with IAM, which is granted on the database's resource ID. Add resourceId.");
  const arn = Stack.of(scope).formatArn({ service: "rds-db", resource: `dbuser:${resourceId}/${user}` });
  return (grantee) => void Grant.addToPrincipal({ grantee, actions: ["rds-db:connect"], resourceArns: [arn] });
}
