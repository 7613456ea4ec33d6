import { Duration, Stack } from "aws-cdk-lib";
import type { Alarm } from "aws-cdk-lib/aws-cloudwatch";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { RUN_FINISHED } from "../functions/shared/signals.ts";
import { addAlarms } from "./alarms.ts";
import type { Core } from "./core.ts";
import { addDashboard } from "./dashboard.ts";
import { setSetting, type Triggers } from "./triggers.ts";

/** Longer than staged work is kept, and than a repeated event can be on its way. */
const FEWEST_DAYS_KEPT = 15;
/** Nothing under `jobs/` or `catalogue/`. */
const EXPIRING = ["runs", "state", "keys", "expiring", "unannounced", "withdrawn"];

/** What the janitor needs in order to report and to expire, and what shows its reports. */
export function addOperations(core: Core, triggers: Triggers): Alarm[] {
  const { janitor, stateBucket, props } = core;
  const stack = Stack.of(core.scope);
  const { keepRuns = Duration.days(90) } = props;
  if (keepRuns.isUnresolved() || keepRuns.toDays({ integral: false }) < FEWEST_DAYS_KEPT) {
    core.refuse(`keepRuns must be at least ${FEWEST_DAYS_KEPT} days, and known at synth.`);
  }
  setSetting(janitor, "FERRYLINE_KEEP_RUNS_SECONDS", String(keepRuns.toSeconds({ integral: false })));
  setSetting(janitor, "FERRYLINE_STACK_NAME", stack.stackName);
  const resources = EXPIRING.map((folder) => stateBucket.arnForObjects(`${folder}/*`));
  janitor.addToRolePolicy(new PolicyStatement({ actions: ["s3:DeleteObject"], resources }));
  janitor.addToRolePolicy(
    new PolicyStatement({
      actions: ["events:PutEvents"],
      resources: [stack.formatArn({ service: "events", resource: "event-bus", resourceName: "default" })],
      conditions: { StringEquals: { "events:source": RUN_FINISHED.source } },
    }),
  );

  const deadLetters: Record<string, IQueue> = { Splits: core.deadLetterQueue, Triggers: triggers.deadLetterQueue };
  const alarms = addAlarms(core, deadLetters);
  addDashboard(core, alarms);
  return alarms;
}
