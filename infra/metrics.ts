import { Stack } from "aws-cdk-lib";
import { Metric } from "aws-cdk-lib/aws-cloudwatch";
import type { Construct } from "constructs";
import { METRIC_NAMESPACE, SERVICE_NAME, type MetricName } from "../functions/shared/signals.ts";
import { SWEEP_INTERVAL } from "./janitor-rules.ts";

/** It makes no sense to add these up. */
const GAUGES: MetricName[] = ["RunsUnderWay", "RunsPending", "LongestStall", "LongestWait", "RunDuration"];

export function metricOf(scope: Construct, metricName: MetricName): Metric {
  return new Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    dimensionsMap: { service: SERVICE_NAME, stack: Stack.of(scope).stackName },
    statistic: GAUGES.includes(metricName) ? "Maximum" : "Sum",
    period: SWEEP_INTERVAL,
  });
}
