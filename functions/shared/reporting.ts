import { Metrics } from "@aws-lambda-powertools/metrics";
import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import type { Finished } from "../../lib/service/janitor/endings.ts";
import { CLIENT_OPTIONS } from "./client-options.ts";
import { logger } from "./handler.ts";
import { setting } from "./settings.ts";
import { METRIC_NAMESPACE, METRIC_UNITS, RUN_FINISHED, SERVICE_NAME, type MetricName } from "./signals.ts";

const LONGEST_ERROR = 8000;

const client = new EventBridgeClient(CLIENT_OPTIONS);

/** As a line of the function's log, from which CloudWatch takes them. */
export function publishMetrics(values: Partial<Record<MetricName, number>>): void {
  const defaultDimensions = { stack: setting("FERRYLINE_STACK_NAME") };
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: SERVICE_NAME, defaultDimensions });
  for (const [name, value] of Object.entries(values)) metrics.addMetric(name, METRIC_UNITS[name as MetricName], value);
  metrics.publishStoredMetrics();
}

export async function tellOfEnd(end: Finished): Promise<void> {
  const { runId, slot, job, status } = end;
  const error = end.error?.slice(0, LONGEST_ERROR) ?? null;
  const entry = {
    Source: RUN_FINISHED.source,
    DetailType: RUN_FINISHED.detailType,
    Resources: [setting("FERRYLINE_STATE_MACHINE_ARN")],
    Detail: JSON.stringify({ stack: setting("FERRYLINE_STACK_NAME"), ...end, error }),
  };
  const { Entries: [answer] = [] } = await client.send(new PutEventsCommand({ Entries: [entry] }));
  if (answer?.ErrorCode) throw new Error(`EventBridge refused the event: ${answer.ErrorCode} ${answer.ErrorMessage}`);

  logger[status === "failed" ? "error" : "info"]("A run has ended.", { runId, slot, job, status, error });
  publishMetrics(
    status === "succeeded" ? successMetrics(end) : { [status === "failed" ? "RunsFailed" : "RunsStopped"]: 1 },
  );
}

/** Only a success has amounts, since a resume's include those of the slots before it. */
function successMetrics(end: Finished): Partial<Record<MetricName, number>> {
  return {
    RunsSucceeded: 1,
    RunDuration: (Date.parse(end.endedAt!) - Date.parse(end.startedAt)) / 1000,
    RowsWritten: end.rowsWritten,
    RowsDirty: end.rowsDirty,
    FilesWritten: end.filesWritten,
    BytesRead: end.bytesRead,
  };
}
