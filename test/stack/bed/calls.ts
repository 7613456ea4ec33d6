// What IAM would be asked for each request, after AWS's Service Authorization Reference.
import { readFileSync } from "node:fs";

export const ACCOUNT = "123456789012";
export const REGION = "us-east-1";

export interface Call {
  handler: string;
  service: string;
  method: string;
  path: string;
  headers: Record<string, string | undefined>;
  body: string;
}

export interface Need {
  action: string;
  resource: string;
  context?: Record<string, string>;
}

export function recordedCalls(file: string): Call[] {
  const lines = new Set(readFileSync(file, "utf8").split("\n").filter(Boolean));
  return [...lines].map((line) => JSON.parse(line));
}

export const arn = (service: string, resource: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

/** Throws for a call that it does not know, so that none passes unchecked. */
export function needsOf(call: Call): Need[] {
  const { service, method, path, headers } = call;
  const needs = SERVICES[service]?.(call, `${service}:${headers["x-amz-target"]?.split(".").at(-1)}`);
  if (!needs) throw new Error(`test/stack/bed/calls.ts does not know what ${service} needs for ${method} ${path}.`);
  return needs;
}

const SERVICES: Record<string, (call: Call, action: string) => Need[] | undefined> = {
  s3: needsOfS3,
  scheduler: needsOfScheduler,
  states({ body }, action) {
    const { stateMachineArn, executionArn, taskToken } = JSON.parse(body);
    return [{ action, resource: taskToken ? "*" : (stateMachineArn ?? executionArn) }];
  },
  secretsmanager({ body }, action) {
    const { SecretId: id } = JSON.parse(body);
    return [{ action, resource: id.startsWith("arn:") ? id : arn("secretsmanager", `secret:${id}-AbCdEf`) }];
  },
  events: ({ body }, action) =>
    JSON.parse(body).Entries?.map(({ EventBusName: bus = "default", Source }: Record<string, string>) => ({
      action,
      resource: bus.startsWith("arn:") ? bus : arn("events", `event-bus/${bus}`),
      context: { "events:source": Source },
    })),
  sqs: ({ body }, action) => [{ action, resource: arn("sqs", JSON.parse(body).QueueUrl.split("/").at(-1)) }],
  sts({ body }) {
    const form = new URLSearchParams(body);
    return [{ action: `sts:${form.get("Action")}`, resource: form.get("RoleArn")! }];
  },
  glue({ body }, action) {
    const { DatabaseName, Name, TableName, TableInput } = JSON.parse(body);
    const table = DatabaseName ? [`table/${DatabaseName}/${TableName ?? TableInput?.Name ?? Name}`] : [];
    const resources = ["catalog", `database/${DatabaseName ?? Name}`, ...table];
    return resources.map((resource) => ({ action, resource: arn("glue", resource) }));
  },
};

/** By method, and then by the query's parameters that make it another operation. */
const S3_ACTIONS: Record<string, string[]> = {
  "GET bucket list-type": ["ListBucket"],
  "HEAD bucket": ["ListBucket"],
  "GET bucket uploads": ["ListBucketMultipartUploads"],
  "GET object": ["GetObject"],
  "HEAD object": ["GetObject"],
  "GET object uploadId": ["ListMultipartUploadParts"],
  "PUT object": ["PutObject"],
  "PUT object uploadId": ["PutObject"],
  "POST object uploads": ["PutObject"],
  "POST object uploadId": ["PutObject"],
  "DELETE object": ["DeleteObject"],
  "DELETE object uploadId": ["AbortMultipartUpload"],
};
const NEUTRAL = /^(x-id|prefix|delimiter|encoding-type|start-after|continuation-token|max-.+|.+-marker|partNumber)$/;

function needsOfS3({ method, path, headers, body }: Call): Need[] | undefined {
  const [, bucket, key = "", query] = /^\/([^/?]+)\/?([^?]*)\??(.*)$/s.exec(path)!;
  const on = (key: string) => `arn:aws:s3:::${bucket}${key && `/${key}`}`;
  const parameters = [...new URLSearchParams(query).keys()].filter((name) => !NEUTRAL.test(name));
  const operation = [method, key ? "object" : "bucket", ...parameters].join(" ");
  if (operation === "POST bucket delete") {
    return [...body.matchAll(/<Key>(.*?)<\/Key>/gs)].map(([, key]) => ({
      action: "s3:DeleteObject",
      resource: on(key!),
    }));
  }
  if (headers["x-amz-copy-source"] ?? headers["x-amz-tagging"] ?? headers["x-amz-acl"]) return undefined;
  const actions = S3_ACTIONS[operation]?.concat(headers["if-match"] ? "GetObject" : []);
  return actions?.map((action) => ({ action: `s3:${action}`, resource: on(decodeURIComponent(key)) }));
}

function needsOfScheduler({ method, path, body }: Call): Need[] | undefined {
  const { pathname, searchParams } = new URL(path, "http://scheduler");
  const name = /^\/schedules\/(.+)/.exec(pathname)?.[1];
  if (!name) return pathname === "/schedules" ? [{ action: "scheduler:ListSchedules", resource: "*" }] : undefined;
  const { GroupName = searchParams.get("groupName") ?? "default", Target } = JSON.parse(body || "{}");
  const verb = { GET: "Get", POST: "Create", PUT: "Update", DELETE: "Delete" }[method];
  const context = { "iam:PassedToService": "scheduler.amazonaws.com" };
  return [
    { action: `scheduler:${verb}Schedule`, resource: arn("scheduler", `schedule/${GroupName}/${name}`) },
    ...(Target ? [{ action: "iam:PassRole", resource: Target.RoleArn, context }] : []),
  ];
}
