import { Annotations, Duration, type Stack } from "aws-cdk-lib";
import { SecurityGroup, Subnet, Vpc } from "aws-cdk-lib/aws-ec2";
import { Role } from "aws-cdk-lib/aws-iam";
import { Key } from "aws-cdk-lib/aws-kms";
import { Bucket, type IBucket } from "aws-cdk-lib/aws-s3";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import type { FerrylineProps } from "./props.ts";

/** The construct's props, from CDK context. Nothing is looked up, so synth needs no credentials. */
export function contextProps(stack: Stack): FerrylineProps {
  const buckets = (key: string): IBucket[] | undefined =>
    listAt(stack, key)?.map((name) => Bucket.fromBucketName(stack, `${key}-${name}`, name));
  const timeoutSeconds = numberAt(stack, "workerTimeoutSeconds");
  return {
    ...networkProps(stack),
    readBuckets: buckets("readBuckets"),
    writeBuckets: buckets("writeBuckets"),
    kmsKeys: listAt(stack, "kmsKeys")?.map((arn, index) => Key.fromKeyArn(stack, `Key${index}`, arn)),
    glueDatabases: listAt(stack, "glueDatabases"),
    secrets: listAt(stack, "secrets")?.map((secret, index) =>
      secret.startsWith("arn:")
        ? Secret.fromSecretCompleteArn(stack, `Secret${index}`, secret)
        : Secret.fromSecretNameV2(stack, `Secret${index}`, secret),
    ),
    roles: listAt(stack, "roles")?.map((arn, index) => Role.fromRoleArn(stack, `Role${index}`, arn)),
    workerMemory: numberAt(stack, "workerMemory"),
    workerTimeout: timeoutSeconds === undefined ? undefined : Duration.seconds(timeoutSeconds),
    maxWorkers: numberAt(stack, "maxWorkers"),
  };
}

function networkProps(stack: Stack): Pick<FerrylineProps, "vpc" | "vpcSubnets" | "securityGroups"> {
  const vpcId = stack.node.tryGetContext("vpcId") as string | undefined;
  const subnets = listAt(stack, "subnetIds")?.map((id) => Subnet.fromSubnetId(stack, id, id));
  if (vpcId && !subnets) throw new Error("vpcId needs subnetIds: the private subnets that the functions run in.");
  for (const subnet of subnets ?? []) {
    Annotations.of(subnet).acknowledgeWarning("@aws-cdk/aws-ec2:noSubnetRouteTableId", "No route is changed.");
  }
  return {
    vpc: vpcId ? Vpc.fromVpcAttributes(stack, "Vpc", { vpcId, availabilityZones: stack.availabilityZones }) : undefined,
    vpcSubnets: subnets && { subnets },
    securityGroups: listAt(stack, "securityGroupIds")?.map((id) => SecurityGroup.fromSecurityGroupId(stack, id, id)),
  };
}

/** A list is an array in a file, and has commas on the command line. */
function listAt(stack: Stack, key: string): string[] | undefined {
  const value = stack.node.tryGetContext(key) as string | string[] | undefined;
  const items = [value ?? []].flat().flatMap((item) => String(item).split(","));
  const distinct = new Set(items.map((item) => item.trim()).filter(Boolean));
  return distinct.size > 0 ? [...distinct] : undefined;
}

function numberAt(stack: Stack, key: string): number | undefined {
  const value = stack.node.tryGetContext(key) as string | number | undefined;
  if (value === undefined) return undefined;
  if (!/^\d+$/.test(String(value))) throw new Error(`${key} must be a whole number, and "${value}" is not.`);
  return Number(value);
}
