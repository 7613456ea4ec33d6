import { AlarmStatusWidget, Dashboard, GraphWidget, LogQueryWidget } from "aws-cdk-lib/aws-cloudwatch";
import type { Alarm, IMetric } from "aws-cdk-lib/aws-cloudwatch";
import type { Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import type { MetricName } from "../functions/shared/signals.ts";
import type { Core } from "./core.ts";
import { metricOf } from "./metrics.ts";

export function addDashboard({ scope, handlers, janitor, worker, queue }: Core, alarms: Alarm[]): void {
  const own = (...names: MetricName[]): IMetric[] => names.map((name) => metricOf(scope, name));
  const graph = (title: string, left: IMetric[], right?: IMetric[]): GraphWidget =>
    new GraphWidget({ title, left, right, width: 8 });
  const query = (title: string, of: LambdaFunction[], ...queryLines: string[]): LogQueryWidget => {
    const logGroupNames = of.map(({ logGroup }) => logGroup.logGroupName);
    return new LogQueryWidget({ title, logGroupNames, queryLines: [...queryLines, "limit 100"], width: 24 });
  };
  const functions: LambdaFunction[] = [];
  handlers.forEach((handler) => functions.push(handler));
  const newestFirst = "sort @timestamp desc";

  const widgets = [
    [new AlarmStatusWidget({ alarms, width: 24 })],
    [
      graph("Runs that ended", own("RunsSucceeded", "RunsFailed", "RunsStopped")),
      graph("Runs", own("RunsUnderWay", "RunsPending"), own("JanitorProblems")),
      graph("Seconds", own("RunDuration", "LongestStall", "LongestWait")),
    ],
    [
      graph("Moved by successful runs", own("RowsWritten", "RowsDirty", "FilesWritten"), own("BytesRead")),
      graph(
        "Splits waiting",
        [queue.metricApproximateNumberOfMessagesVisible()],
        [queue.metricApproximateAgeOfOldestMessage()],
      ),
      graph("Workers", [worker.metricInvocations(), worker.metricErrors(), worker.metricThrottles()]),
    ],
    [
      query(
        "Warnings and errors",
        functions,
        "fields @timestamp, job, runId, split, message, error, reason",
        'filter level in ["WARN", "ERROR"]',
        newestFirst,
      ),
    ],
    [
      query(
        "Runs without progress",
        [janitor],
        "fields @timestamp, runId, stalledSeconds",
        "filter stalledSeconds > 600",
        newestFirst,
      ),
    ],
  ];
  new Dashboard(scope, "Dashboard", { widgets });
}
