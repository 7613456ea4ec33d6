import type { Duration } from "aws-cdk-lib";
import type { ISecurityGroup, IVpc, SubnetSelection } from "aws-cdk-lib/aws-ec2";
import type { IRole } from "aws-cdk-lib/aws-iam";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";

export interface FerrylineProps {
  /**
   * Where the functions run, to reach private databases. Its subnets need a NAT gateway, or endpoints for S3,
   * Step Functions and Secrets Manager.
   * @default - no VPC
   */
  readonly vpc?: IVpc;
  /** @default - the VPC's private subnets */
  readonly vpcSubnets?: SubnetSelection;
  /** @default - one new group that allows all outbound traffic */
  readonly securityGroups?: ISecurityGroup[];

  /** Buckets that jobs may read. */
  readonly readBuckets?: IBucket[];
  /** Buckets that jobs may read, write and remove files from. */
  readonly writeBuckets?: IBucket[];
  /** KMS keys that jobs may name as `kmsKey`, or that their files are encrypted with. */
  readonly kmsKeys?: IKey[];
  /** Glue databases, of this account and region, in which exports may register their tables. */
  readonly glueDatabases?: string[];
  /** Secrets that links may name. */
  readonly secrets?: ISecret[];
  /** Roles that S3 links may assume. */
  readonly roles?: IRole[];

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
