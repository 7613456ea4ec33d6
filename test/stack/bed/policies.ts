// Nothing on the test bed enforces IAM, so the calls that the functions made are held against the template afterwards.
import { CloudFormationClient, DescribeStackResourcesCommand } from "@aws-sdk/client-cloudformation";
import { ACCOUNT, arn, needsOf, REGION, type Call, type Need } from "./calls.ts";
import { resourcesOf, STACK_NAME, type Synthesised } from "./synthesise.ts";

type Template = Synthesised["template"];
type Json = string | Json[] | { [key: string]: Json };

/** By logical ID. */
export type PhysicalIds = Record<string, string>;

interface Statement {
  Effect: string;
  Action: string | string[];
  Resource: string | string[];
  Condition?: Record<string, Record<string, string | string[]>>;
}

const ARNS: Record<string, (id: string) => string> = {
  "AWS::S3::Bucket": (name) => `arn:aws:s3:::${name}`,
  "AWS::SQS::Queue": (url) => arn("sqs", url.split("/").at(-1)!),
  "AWS::IAM::Role": (name) => `arn:aws:iam::${ACCOUNT}:role/${name}`,
};

export async function physicalIds(endpoint: string): Promise<PhysicalIds> {
  const command = new DescribeStackResourcesCommand({ StackName: STACK_NAME });
  const { StackResources = [] } = await new CloudFormationClient({ endpoint }).send(command);
  return Object.fromEntries(StackResources.map((each) => [each.LogicalResourceId, each.PhysicalResourceId]));
}

/** As CloudFormation would. A resource that the test bed does not create goes by its logical ID. */
export function resolve(value: unknown, template: Template, ids: PhysicalIds): Json {
  const inner = (each: unknown) => resolve(each, template, ids);
  if (typeof value !== "object" || value === null) return value as string;
  if (Array.isArray(value)) return value.map(inner);
  const resolved = Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each)]));
  const { Ref, "Fn::GetAtt": get, "Fn::Join": join, "Fn::Split": split, "Fn::Select": select } = resolved as never;
  const pseudo = { Partition: "aws", Region: REGION, AccountId: ACCOUNT, StackName: STACK_NAME };
  const idOf = (id: string) => ids[id] ?? pseudo[id.replace("AWS::", "") as keyof typeof pseudo] ?? id;
  if (Ref) return idOf(Ref);
  if (get) return ARNS[template.Resources[get[0]]!.Type]?.(idOf(get[0])) ?? idOf(get[0]);
  if (join) return (join[1] as string[]).join(join[0]);
  if (split) return (split[1] as string).split(split[0]);
  return select ? select[1][select[0]] : resolved;
}

function statementsOf(handler: string, template: Template, ids: PhysicalIds): Statement[] {
  const [, { Properties }] = resourcesOf(template, "AWS::Lambda::Function").find(
    ([, each]) => each.Properties.Handler === `${handler}.handler`,
  )!;
  const [role] = (Properties.Role as { "Fn::GetAtt": string[] })["Fn::GetAtt"];
  return ["AWS::IAM::Policy", "AWS::IAM::ManagedPolicy"]
    .flatMap((type) => resourcesOf(template, type).map(([, policy]) => policy.Properties))
    .filter(({ Roles }) => (Roles as { Ref: string }[]).some(({ Ref }) => Ref === role))
    .flatMap(({ PolicyDocument }) => (resolve(PolicyDocument, template, ids) as never)["Statement"]);
}

function matches(patterns: string | string[], text: string | undefined): boolean {
  const expression = (pattern: string) =>
    pattern.replace(/\$\{(.)\}|\W/gs, (all, escaped) => ({ "*": ".*", "?": "." })[all] ?? `\\${escaped ?? all}`);
  return text !== undefined && [patterns].flat().some((each) => new RegExp(`^${expression(each)}$`, "s").test(text));
}

function applies({ Action, Resource, Condition = {} }: Statement, { action, resource, context }: Need): boolean {
  const holds = ([operator, keys]: [string, Record<string, string | string[]>]) =>
    /^String(Equals|Like)$/.test(operator) && Object.entries(keys).every(([key, is]) => matches(is, context?.[key]));
  return matches(Action, action) && matches(Resource, resource) && Object.entries(Condition).every(holds);
}

/** One line for each thing that a function did and its role does not allow. */
export function denials(calls: Call[], template: Template, ids: PhysicalIds): string[] {
  const denied = new Set<string>();
  for (const handler of new Set(calls.map((call) => call.handler))) {
    const statements = statementsOf(handler, template, ids);
    for (const need of calls.filter((call) => call.handler === handler).flatMap(needsOf)) {
      const effects = statements.filter((statement) => applies(statement, need)).map(({ Effect }) => Effect);
      if (effects.length === 0 || effects.includes("Deny")) denied.add(`${handler}: ${need.action} ${need.resource}`);
    }
  }
  return [...denied];
}
