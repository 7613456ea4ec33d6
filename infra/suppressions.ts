// What cdk-nag's AwsSolutions pack and cfn-lint find in the construct, and why each is left as it is.
import { Aspects, CfnResource, Stack, Validations } from "aws-cdk-lib";
import { InterfaceVpcEndpoint } from "aws-cdk-lib/aws-ec2";
import type { IConstruct } from "constructs";
import type { Core } from "./core.ts";
import type { StackLink } from "./stack-link.ts";

function acknowledge(scope: IConstruct, rule: string, reason: string): void {
  Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
}

export function addSuppressions({ scope, props, handlers, stateBucket, stateMachine }: Core, links: StackLink[]): void {
  acknowledge(stateBucket, "S1", "Only the stack's own roles use it, and each small record would make a log entry.");
  acknowledge(stateMachine, "SF1", "Executions keep their history for 90 days, and each run has its own log.");
  acknowledge(stateMachine, "SF2", "The functions send no traces, so one would show only what the history does.");
  acknowledge(
    stateMachine,
    "IAM5",
    "Its wildcards stand for manifests in the state bucket, its own executions, and the coordinator's versions.",
  );

  handlers.forEach((handler) => {
    acknowledge(handler, "L1", "The runtime is pinned to the version of Node that the bundles are tested on.");
    acknowledge(
      handler.role!,
      "IAM5",
      "No action has a wildcard. Those of resources stand for the objects of one folder, the executions of one state " +
        "machine, the timers of one group and the tables of one database. SendTask* and ListSchedules take no resource.",
    );
    if (props.vpc) acknowledge(handler.role!, "IAM4", "It is AWS's policy for a function's network interfaces.");
  });

  for (const endpoint of scope.node.children.filter((child) => child instanceof InterfaceVpcEndpoint)) {
    acknowledge(endpoint, "EC23", "It admits HTTPS from the VPC's own range, which the rule cannot read at synth.");
  }
  for (const stack of new Set(links.flatMap(({ bucket }) => (bucket ? Stack.of(bucket) : [])))) {
    const handler = stack.node.children.find(({ node }) => node.id.startsWith("BucketNotificationsHandler"));
    if (handler) acknowledge(handler, "IAM4", "CDK makes this function, to turn a bucket's notifications on.");
  }

  Aspects.of(scope).add({
    visit(node) {
      if (!CfnResource.isCfnResource(node) || node.getMetadata("cfn-lint")) return;
      if (!/^(AWS::Lambda::Function|AWS::StepFunctions::StateMachine|Custom::)/.test(node.cfnResourceType)) return;
      const reason = "CDK makes a resource depend on all of a role or a function, even the part that it refers to.";
      node.addMetadata("cfn-lint", { config: { ignore_checks: ["W3005"] }, reason });
    },
  });
}
