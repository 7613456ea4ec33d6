import { CloudFormationClient, CreateStackCommand, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { GetFunctionConfigurationCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { CreateScheduleGroupCommand, SchedulerClient } from "@aws-sdk/client-scheduler";
import { CreateStateMachineCommand, DescribeStateMachineCommand, SFNClient } from "@aws-sdk/client-sfn";
import type { HandlerName } from "../../../infra/handler-code.ts";
import { turnOnInterpreter } from "./moto.ts";
import { resourcesOf, STACK_NAME, type Synthesised } from "./synthesise.ts";

export interface DeployedFunction {
  handler: HandlerName;
  name: string;
  arn: string;
  timeoutSeconds: number;
  memory: number;
  environment: Record<string, string>;
}

export interface Deployment {
  functions: DeployedFunction[];
  stateMachineArn: string;
  queueUrl: string;
  maxWorkers: number;
}

/** What moto can create. The rest only permits or connects, and the test bed does the connecting itself. */
const CREATED = [
  "AWS::S3::Bucket",
  "AWS::SQS::Queue",
  "AWS::IAM::Role",
  "AWS::Lambda::Function",
  "AWS::StepFunctions::StateMachine",
  "AWS::Events::Rule",
];

/** Has moto's CloudFormation resolve the template, and then its interpreter take the state machine, unchanged. */
export async function deploy({ template }: Synthesised, stateBucket: string, endpoint: string): Promise<Deployment> {
  const idOf = (type: string): string => resourcesOf(template, type)[0]![0];
  const Name = template.Resources[idOf("AWS::Scheduler::ScheduleGroup")]!.Properties.Name as string;
  await new SchedulerClient({ endpoint }).send(new CreateScheduleGroupCommand({ Name }));
  const functionIds = resourcesOf(template, "AWS::Lambda::Function")
    .map(([id]) => id)
    .filter((id) => !id.startsWith("BucketNotificationsHandler"));
  const mapping = template.Resources[idOf("AWS::Lambda::EventSourceMapping")]!.Properties as {
    EventSourceArn: { "Fn::GetAtt": [string] };
    ScalingConfig: { MaximumConcurrency: number };
  };
  const [queueId] = mapping.EventSourceArn["Fn::GetAtt"];
  const machineId = idOf("AWS::StepFunctions::StateMachine");
  const refs = await createStack(template, stateBucket, [machineId, queueId, ...functionIds], endpoint);

  const stepFunctions = new SFNClient({ endpoint });
  const stateMachineArn = refs[machineId]!;
  const { name, definition, roleArn } = await stepFunctions.send(new DescribeStateMachineCommand({ stateMachineArn }));
  await turnOnInterpreter(endpoint);
  await stepFunctions.send(new CreateStateMachineCommand({ name, definition, roleArn }));

  return {
    functions: await Promise.all(functionIds.map((id) => describeFunction(refs[id]!, endpoint))),
    stateMachineArn,
    queueUrl: refs[queueId]!,
    maxWorkers: mapping.ScalingConfig.MaximumConcurrency,
  };
}

/** Answers what `Ref` gives for each of the wanted resources. */
async function createStack(
  template: Synthesised["template"],
  stateBucket: string,
  wanted: string[],
  endpoint: string,
): Promise<Record<string, string>> {
  const overrides: Record<string, object> = {
    "AWS::S3::Bucket": { BucketName: stateBucket },
    "AWS::Lambda::Function": { Code: { ZipFile: "unused" }, LoggingConfig: undefined },
  };
  const resources = CREATED.flatMap((type) => resourcesOf(template, type)).map(([id, { Type, Properties }]) => [
    id,
    { Type, Properties: { ...Properties, ...overrides[Type] } },
  ]);
  const outputs = Object.entries(template.Outputs).filter(([id]) => !id.includes("ApiUrl"));
  const TemplateBody = JSON.stringify({
    Resources: Object.fromEntries(resources),
    Outputs: {
      ...Object.fromEntries(outputs),
      ...Object.fromEntries(wanted.map((id) => [id, { Value: { Ref: id } }])),
    },
  });
  const client = new CloudFormationClient({ endpoint, maxAttempts: 1 });
  await client.send(new CreateStackCommand({ StackName: STACK_NAME, TemplateBody }));
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName: STACK_NAME }));
  return Object.fromEntries(Stacks![0]!.Outputs!.map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]));
}

async function describeFunction(FunctionName: string, endpoint: string): Promise<DeployedFunction> {
  const found = await new LambdaClient({ endpoint }).send(new GetFunctionConfigurationCommand({ FunctionName }));
  return {
    handler: found.Handler!.replace(".handler", "") as HandlerName,
    name: FunctionName,
    arn: found.FunctionArn!,
    timeoutSeconds: found.Timeout!,
    memory: found.MemorySize!,
    environment: found.Environment!.Variables!,
  };
}
