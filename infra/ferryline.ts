import type { HttpApi } from "aws-cdk-lib/aws-apigatewayv2";
import type { Alarm } from "aws-cdk-lib/aws-cloudwatch";
import { Connections, type IConnectable } from "aws-cdk-lib/aws-ec2";
import type { Grant, IGrantable } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { IStateMachine } from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import { grantAccess } from "./access.ts";
import { addApi, grantRoutes } from "./api.ts";
import { Core } from "./core.ts";
import { addDeclaration } from "./declaration.ts";
import { networkFor } from "./network.ts";
import { addOperations } from "./operations.ts";
import type { FerrylineProps } from "./props.ts";
import { StackLink } from "./stack-link.ts";
import { addSuppressions } from "./suppressions.ts";
import { addTriggers } from "./triggers.ts";

/** Runs Ferryline's jobs on Step Functions and Lambda. Start them with `ferryline run JOB --stack NAME`. */
export class Ferryline extends Construct implements IConnectable {
  /** The run store. It is kept when the stack is deleted. */
  readonly stateBucket: IBucket;
  readonly stateMachine: IStateMachine;
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  /** Whoever may invoke this may define and run any job with the links that the construct was given. */
  readonly controlFunction: IFunction;
  readonly api: HttpApi;
  readonly alarms: Alarm[];
  /** For a database's `connections.allowDefaultPortFrom(ferryline)`. Empty without a VPC. */
  readonly connections: Connections;

  constructor(scope: Construct, id: string, props: FerrylineProps = {}) {
    super(scope, id);
    const links = new Map(
      Object.entries(props.links ?? {}).map(([name, link]) => [name, new StackLink(this, name, link)]),
    );
    const network = networkFor(this, props, [...links.values()]);
    this.connections = new Connections({ securityGroups: network.securityGroups });

    const core = new Core(this, props, network);
    this.stateBucket = core.stateBucket;
    this.stateMachine = core.stateMachine;
    this.queue = core.queue;
    this.deadLetterQueue = core.deadLetterQueue;
    this.controlFunction = core.control;
    this.api = addApi(core);
    this.alarms = addOperations(core, addTriggers(core, links));
    grantAccess(core, [...links.values()]);
    // After every part that has resources.
    addDeclaration(core, links);
    addSuppressions(core, [...links.values()]);
  }

  /** Over the API: jobs, links and runs, with their dirty rows. */
  grantRead(grantee: IGrantable): Grant {
    return grantRoutes(this.api, grantee, ["read"]);
  }

  /** Over the API: also to check, start, stop and resume saved jobs, but not to change them. */
  grantStart(grantee: IGrantable): Grant {
    return grantRoutes(this.api, grantee, ["read", "start"]);
  }

  /** Over the API: to read, save and delete jobs and links, and to run unsaved jobs. */
  grantDefine(grantee: IGrantable): Grant {
    return grantRoutes(this.api, grantee, ["read", "define"]);
  }
}
