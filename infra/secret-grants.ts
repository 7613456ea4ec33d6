import { Stack, Token, TokenComparison } from "aws-cdk-lib";
import { Grant, type IGrantable } from "aws-cdk-lib/aws-iam";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { Construct } from "constructs";

export function isSecret(value: unknown): value is ISecret {
  return typeof value === "object" && value !== null && "secretArn" in value;
}

/** What a job calls it. An ARN with no suffix can be mistaken for another secret's. */
export function secretId(secret: ISecret | string): string {
  if (typeof secret === "string") return secret;
  const isElsewhere = Token.compareStrings(secret.env.region, Stack.of(secret).region) === TokenComparison.DIFFERENT;
  return secret.secretFullArn ?? (isElsewhere ? secret.secretArn : secret.secretName);
}

/** Only on the grantee's side. `grantRead` writes to the key's policy too, which makes a cycle between two stacks. */
export function grantSecret(scope: Construct, secret: ISecret | string, grantee: IGrantable): void {
  Grant.addToPrincipal({ grantee, actions: ["secretsmanager:GetSecretValue"], resourceArns: arnsOf(scope, secret) });
  if (typeof secret === "string" || !secret.encryptionKey) return;
  const conditions = { StringLike: { "kms:ViaService": "secretsmanager.*" } };
  Grant.addToPrincipal({ grantee, actions: ["kms:Decrypt"], resourceArns: [secret.encryptionKey.keyArn], conditions });
}

function arnsOf(scope: Construct, secret: ISecret | string): string[] {
  const SUFFIX = "-??????";
  if (typeof secret !== "string") return [secret.secretFullArn ?? secret.secretArn + SUFFIX];
  if (secret.startsWith("arn:")) return [secret, secret + SUFFIX];
  return [Stack.of(scope).formatArn({ service: "secretsmanager", resource: `secret:${secret}${SUFFIX}` })];
}
