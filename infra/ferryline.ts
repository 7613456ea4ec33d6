import { CfnOutput, Duration, RemovalPolicy } from "aws-cdk-lib";
import { Connections, SecurityGroup, type IConnectable } from "aws-cdk-lib/aws-ec2";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { BlockPublicAccess, Bucket, BucketEncryption, type IBucket } from "aws-cdk-lib/aws-s3";
import { Queue, QueueEncryption, type IQueue } from "aws-cdk-lib/aws-sqs";
import { DefinitionBody, StateMachine, type IStateMachine } from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import { CONTROL_OUTPUT_DESCRIPTION, CONTROL_SECONDS } from "../functions/shared/control-protocol.ts";
import type { Settings } from "../functions/shared/settings.ts";
import { grantClosingRuns, grantExporting, grantReading, grantRunStore } from "./bucket-grants.ts";
import { grantRegistering } from "./glue-grants.ts";
import { handlerCode, type HandlerName } from "./handler-code.ts";
import { handlerFunction } from "./handler-function.ts";
import { janitorRules, SWEEP_INTERVAL } from "./janitor-rules.ts";
import type { FerrylineProps } from "./props.ts";
import { runStates } from "./run-states.ts";
import { sizingFor } from "./sizing.ts";

/** Runs Ferryline's jobs on Step Functions and Lambda. Start them with `ferryline run JOB --stack NAME`. */
export class Ferryline extends Construct implements IConnectable {
  /** The run store. It is kept when the stack is deleted. */
  readonly stateBucket: IBucket;
  readonly stateMachine: IStateMachine;
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  /** Whoever may invoke this may run any job with the buckets and secrets that the construct was given. */
  readonly controlFunction: IFunction;
  /** For a database's `connections.allowDefaultPortFrom(ferryline)`. Empty without a VPC. */
  readonly connections: Connections;

  constructor(scope: Construct, id: string, props: FerrylineProps = {}) {
    super(scope, id);
    const refuse = (reason: string): never => {
      throw new Error(`${this.node.path}: ${reason}`);
    };
    const { workerMemory, maxWorkers, unbrokenBytes, timing } = sizingFor(props, refuse);
    const { vpc, vpcSubnets } = props;
    if (!vpc && (vpcSubnets ?? props.securityGroups)) refuse("vpcSubnets and securityGroups need a vpc.");
    const securityGroups = vpc && (props.securityGroups ?? [new SecurityGroup(this, "SecurityGroup", { vpc })]);
    this.connections = new Connections({ securityGroups });

    const stateBucket = (this.stateBucket = new Bucket(this, "State", {
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      removalPolicy: RemovalPolicy.RETAIN,
    }));

    const secured = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
    // A message keeps its age when it is moved, so this queue must keep it for longer.
    this.deadLetterQueue = new Queue(this, "DeadLetters", { ...secured, retentionPeriod: Duration.days(14) });
    const queue = (this.queue = new Queue(this, "Splits", {
      ...secured,
      visibilityTimeout: timing.visibility,
      deadLetterQueue: { queue: this.deadLetterQueue, maxReceiveCount: 5 },
    }));

    const code = handlerCode(this);
    const deploy = (id: string, name: HandlerName, timeout: Duration, memorySize: number, own: Settings): IFunction => {
      const environment: Settings = {
        FERRYLINE_STATE_BUCKET: stateBucket.bucketName,
        FERRYLINE_UNBROKEN_BYTES: String(unbrokenBytes),
        ...own,
      };
      const network = { vpc, vpcSubnets, securityGroups };
      const handler = handlerFunction(this, id, { name, code, timeout, memorySize, environment, ...network });
      // Each of them may have to reach both ends, if only to release a snapshot or to discard staged work.
      grantRunStore(stateBucket, handler);
      for (const bucket of props.writeBuckets ?? []) grantExporting(bucket, handler);
      for (const key of props.kmsKeys ?? []) key.grant(handler, "kms:GenerateDataKey", "kms:Decrypt");
      for (const database of props.glueDatabases ?? [])
        if (name !== "worker") grantRegistering(this, database, handler);
      for (const secret of props.secrets ?? []) secret.grantRead(handler);
      for (const role of props.roles ?? []) role.grant(handler.grantPrincipal, "sts:AssumeRole");
      return handler;
    };

    const coordinator = deploy("Coordinator", "coordinator", timing.invocation, workerMemory, {});
    const worker = deploy("Worker", "worker", timing.invocation, workerMemory, {
      FERRYLINE_HEARTBEAT_MILLISECONDS: String(timing.heartbeatInterval.toMilliseconds()),
    });
    worker.addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency: maxWorkers }));
    worker.addToRolePolicy(
      // These actions name no resource; holding the token is what permits them.
      new PolicyStatement({
        actions: ["states:SendTaskHeartbeat", "states:SendTaskSuccess", "states:SendTaskFailure"],
        resources: ["*"],
      }),
    );

    const states = runStates(new Construct(this, "States"), { coordinator, stateBucket, queue, timing });
    const stateMachine = (this.stateMachine = new StateMachine(this, "Runs", {
      definitionBody: DefinitionBody.fromChainable(states),
    }));

    const overseeing: Settings = { FERRYLINE_STATE_MACHINE_ARN: stateMachine.stateMachineArn };
    const janitor = deploy("Janitor", "janitor", SWEEP_INTERVAL, 1024, overseeing);
    stateMachine.grantExecution(janitor, "states:DescribeExecution");
    janitorRules(this, janitor, stateMachine);

    const control = deploy("Control", "control", Duration.seconds(CONTROL_SECONDS), 1024, overseeing);
    stateMachine.grantStartExecution(control);
    stateMachine.grantExecution(control, "states:DescribeExecution", "states:StopExecution");
    this.controlFunction = control;
    new CfnOutput(this, "ControlFunction", { value: control.functionName, description: CONTROL_OUTPUT_DESCRIPTION });

    for (const handler of [coordinator, janitor, control]) grantClosingRuns(stateBucket, handler);
    for (const bucket of props.readBuckets ?? []) {
      for (const handler of [coordinator, worker, control]) grantReading(bucket, handler);
    }
  }
}
