import { dirname, resolve } from "node:path";
import { Duration, type Stack } from "aws-cdk-lib";
import { SecurityGroup, Vpc, type IVpc } from "aws-cdk-lib/aws-ec2";
import { Key } from "aws-cdk-lib/aws-kms";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { Topic } from "aws-cdk-lib/aws-sns";
import * as z from "zod/mini";
import { readDocument } from "../cli/job-file.ts";
import { anyText, choice, mustBe, section } from "../lib/job/options.ts";
import { parse } from "../lib/job/parse.ts";
import type { FerrylineProps } from "./props.ts";

const names = z.optional(z.array(anyText, mustBe("a list")));
const count = z.optional(z.int(mustBe("a whole number")));
const documents = z.optional(z.record(z.string(), z.unknown(), mustBe("names with what they stand for")));

const configSchema = section({
  stackName: z.optional(anyText),
  links: documents,
  jobs: documents,
  keys: names,
  kmsKeys: names,
  glueDatabases: names,
  markerLinks: names,
  alarmTopic: z.optional(anyText),
  stuckAfterMinutes: count,
  keepRunsDays: count,
  vpc: z.optional(anyText),
  vpcSubnets: names,
  securityGroups: names,
  vpcEndpoints: z.optional(choice(["create", "existing"])),
  workerMemory: count,
  workerTimeoutSeconds: count,
  maxWorkers: count,
  maxWorkersPerJob: count,
});

/** The construct's props as a file has them, with names and IDs in place of constructs. */
export type Config = z.output<typeof configSchema>;

/** A job that is given as a path is read, from the file's own folder. */
export async function readConfig(path: string): Promise<Config> {
  const config = parse(configSchema, (await readDocument(path, "config file")) ?? {}, ["config"]);
  const jobs: Config["jobs"] = {};
  for (const [name, job] of Object.entries(config.jobs ?? {})) {
    jobs[name] = typeof job === "string" ? await readDocument(resolve(dirname(path), job)) : job;
  }
  return { ...config, jobs };
}

export function propsOf(stack: Stack, config: Config): FerrylineProps {
  const vpc = config.vpc === undefined ? undefined : Vpc.fromLookup(stack, "Vpc", { vpcId: config.vpc });
  // CDK first runs the app with a made-up VPC, only to learn what to look up.
  if (vpc?.vpcId !== config.vpc) return {};
  const { glueDatabases, markerLinks, vpcEndpoints, workerMemory, maxWorkers, maxWorkersPerJob, alarmTopic } = config;
  const duration = (unit: "seconds" | "minutes" | "days", amount?: number): Duration | undefined =>
    amount === undefined ? undefined : Duration[unit](amount);
  return {
    ...{ glueDatabases, markerLinks, vpcEndpoints, workerMemory, maxWorkers, maxWorkersPerJob },
    ...networkOf(stack, config, vpc),
    // The construct checks these.
    links: config.links as FerrylineProps["links"],
    jobs: config.jobs as FerrylineProps["jobs"],
    keys: config.keys?.map((key, index) =>
      key.startsWith("arn:")
        ? Secret.fromSecretCompleteArn(stack, `Key${index}`, key)
        : Secret.fromSecretNameV2(stack, `Key${index}`, key),
    ),
    kmsKeys: config.kmsKeys?.map((arn, index) => Key.fromKeyArn(stack, `KmsKey${index}`, arn)),
    alarmTopic: alarmTopic === undefined ? undefined : Topic.fromTopicArn(stack, "AlarmTopic", alarmTopic),
    workerTimeout: duration("seconds", config.workerTimeoutSeconds),
    stuckAfter: duration("minutes", config.stuckAfterMinutes),
    keepRuns: duration("days", config.keepRunsDays),
  };
}

function networkOf(
  stack: Stack,
  config: Config,
  vpc: IVpc | undefined,
): Pick<FerrylineProps, "vpc" | "vpcSubnets" | "securityGroups"> {
  const securityGroups = config.securityGroups?.map((id) => SecurityGroup.fromSecurityGroupId(stack, id, id));
  if (!vpc) return { securityGroups, vpcSubnets: config.vpcSubnets && {} };
  const all = [...vpc.privateSubnets, ...vpc.isolatedSubnets, ...vpc.publicSubnets];
  const subnets = config.vpcSubnets?.map((id) => {
    const subnet = all.find(({ subnetId }) => subnetId === id);
    if (!subnet)
      throw new Error(`config.vpcSubnets: ${config.vpc} has no subnet ${id}. If it is new: cdk context --clear`);
    return subnet;
  });
  return { vpc, securityGroups, vpcSubnets: subnets && { subnets } };
}
