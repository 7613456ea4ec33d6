import type { Duration } from "aws-cdk-lib";
import type { ISecurityGroup, IVpc, SubnetSelection } from "aws-cdk-lib/aws-ec2";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import type { JobFile } from "../lib/job/schema.ts";
import type { LinkProps } from "./link-props.ts";

/** A system's own options are checked at synth, and not by the compiler. */
type Open = Record<string, unknown>;

export interface FerrylineProps {
  /**
   * What jobs may reach, by name. The functions are granted what each link needs, and its secrets go to no other
   * address. A text is a URL.
   */
  readonly links?: Record<string, LinkProps | string>;
  /** By name. They are validated at synth, and only a deployment can change them. */
  readonly jobs?: Record<string, JobFile & { source: Open; destination: Open }>;
  /** Secrets that jobs may hash and encrypt with. None of them can be a link's password. */
  readonly keys?: ISecret[];
  /**
   * The S3 links in whose buckets a marker can start a saved job. It turns on their EventBridge notifications.
   * @default - only the links on which `jobs` have such a marker
   */
  readonly markerLinks?: string[];

  /** Where alarms go. */
  readonly alarmTopic?: ITopic;
  /**
   * How long a run may make no progress before an alarm.
   * @default Duration.hours(2)
   */
  readonly stuckAfter?: Duration;
  /**
   * How long a run is kept after its end, at least 15 days. Each job's last run and its cursors stay.
   * @default Duration.days(90)
   */
  readonly keepRuns?: Duration;

  /**
   * Where the functions run, to reach private databases.
   * @default - no VPC
   */
  readonly vpc?: IVpc;
  /** @default - the VPC's private subnets */
  readonly vpcSubnets?: SubnetSelection;
  /** @default - one new group that allows all outbound traffic */
  readonly securityGroups?: ISecurityGroup[];
  /**
   * How subnets that are not known to have a NAT gateway reach AWS's services: by endpoints that the construct
   * creates, or by endpoints or routes that exist.
   * @default - such subnets are an error
   */
  readonly vpcEndpoints?: "create" | "existing";

  /** KMS keys that jobs may name as `kmsKey`, or that their files are encrypted with. */
  readonly kmsKeys?: IKey[];
  /** Glue databases, of this account and region, in which exports may register their tables. */
  readonly glueDatabases?: string[];

  /**
   * In MB, from 512 to 10,240.
   * @default 1769, which is one whole CPU
   */
  readonly workerMemory?: number;
  /**
   * Of one invocation, from 15 seconds to 15 minutes. The heartbeat's and the queue's timeouts follow from it.
   * @default Duration.minutes(15)
   */
  readonly workerTimeout?: Duration;
  /**
   * How many workers run at once over all jobs, from 2 to 1,000.
   * @default 64
   */
  readonly maxWorkers?: number;
  /**
   * The most workers that one job gets, whatever its `concurrency`.
   * @default - half of `maxWorkers`, so that no job can keep the others waiting
   */
  readonly maxWorkersPerJob?: number;
}
