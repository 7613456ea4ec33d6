import { Duration } from "aws-cdk-lib";
import { Rule, RuleTargetInput, Schedule } from "aws-cdk-lib/aws-events";
import { LambdaFunction } from "aws-cdk-lib/aws-events-targets";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import type { IStateMachine } from "aws-cdk-lib/aws-stepfunctions";
import type { Construct } from "constructs";
import { EXPIRY_EVENT } from "../functions/shared/signals.ts";

/** Also the janitor's timeout, so that sweeps do not pile up. */
export const SWEEP_INTERVAL = Duration.minutes(10);

export function janitorRules(scope: Construct, janitor: IFunction, stateMachine: IStateMachine): void {
  const status = ["SUCCEEDED", "ABORTED", "FAILED", "TIMED_OUT"];
  new Rule(scope, "ExecutionEnded", {
    description: "Frees what a run held at its source, announces its end, and starts the run that waits behind it",
    eventPattern: {
      source: ["aws.states"],
      detailType: ["Step Functions Execution Status Change"],
      detail: { stateMachineArn: [stateMachine.stateMachineArn], status },
    },
    targets: [new LambdaFunction(janitor)],
  });
  new Rule(scope, "Sweep", {
    description: "Makes up for lost events, discards staged work that has expired, and looks for stuck runs",
    schedule: Schedule.rate(SWEEP_INTERVAL),
    targets: [new LambdaFunction(janitor)],
  });
  new Rule(scope, "Expiry", {
    description: "Removes old runs from the state bucket",
    schedule: Schedule.rate(Duration.hours(6)),
    targets: [new LambdaFunction(janitor, { event: RuleTargetInput.fromObject(EXPIRY_EVENT) })],
  });
}
