// The synthesised stack, running on loopback: its state machine in moto's interpreter, its bundles under Node 24,
// and its state bucket in MinIO, whose conditional writes are atomic where moto's are not.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import type { FerrylineProps, JobFile, LinkProps, RunReport } from "../../../lib/index.ts";
import { createBucketOn } from "../../testbed/bucket.ts";
import { freePort, servers, tempFolder, type Bucket, type Database } from "../../testbed/index.ts";
import { loopback } from "../../testbed/servers/free-port.ts";
import { Access } from "./access.ts";
import { startCommand, type Command, type Finished } from "./command.ts";
import { deploy } from "./deploy.ts";
import { Events } from "./events.ts";
import { Executions } from "./executions.ts";
import { startGateway } from "./gateway.ts";
import { Lambda } from "./lambda.ts";
import { startMoto } from "./moto.ts";
import { QueuePoller } from "./queue.ts";
import { STACK_NAME, synthesise } from "./synthesise.ts";

export type { Invocation } from "./lambda.ts";
export type { Received } from "./queue.ts";
export { STACK_NAME, type Command, type Finished };

export interface StackBed {
  lambda: Lambda;
  queue: QueuePoller;
  events: Events;
  executions: Executions;
  stateBucket: Bucket;
  access: Access;
  /** All that a process needs to reach this stack. */
  environment: Record<string, string>;

  /** Starts the built CLI with `--stack` and `--json`. */
  start<Json = RunReport>(args: string[], environment?: Record<string, string>): Command<Json>;
  cli<Json = RunReport>(...args: string[]): Promise<Finished<Json>>;
  /** Answers the file's path. Each file is a job of its own, unless it has a name. */
  jobFile(job: JobFile): string;
  /** A link that the stack declares. A database's password goes into Secrets Manager. */
  link(to: Database | Bucket): Promise<{ url: string; secret?: string; endpoint?: string }>;
  /** Declares any link, and answers it. */
  declare<Link extends LinkProps>(link: Link): Promise<Link>;
  /** Puts a text into Secrets Manager, and answers its name. */
  secret(text: string): Promise<string>;
  /** Throws if a function has made a call that the synthesised policies do not allow. */
  stop(): Promise<void>;
}

/** Call it in `beforeAll`. With a `workerTimeout` of up to 30 seconds, a dead worker is noticed after 5. */
export async function startStack(props: FerrylineProps = {}): Promise<StackBed> {
  const stops: (() => Promise<void>)[] = [];
  const stop = async (): Promise<void> => {
    for (const step of stops.splice(0).reverse()) await step();
  };
  try {
    const bed = await assemble(props, stops);
    return { ...bed, stop: () => bed.access.requireAllowed().finally(stop) };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(props: FerrylineProps, stops: (() => Promise<void>)[]): Promise<Omit<StackBed, "stop">> {
  const gatewayPort = await freePort();
  const { address: moto, stop: stopMoto } = await startMoto(gatewayPort);
  stops.push(stopMoto);
  const synthesised = synthesise({ maxWorkersPerJob: props.maxWorkers, ...props });
  const stateBucket = await createBucketOn(servers.minio);
  stops.push(stateBucket.drop);
  const deployment = await deploy(synthesised, stateBucket.name, moto);

  const isolated = Object.entries(process.env).filter(([name]) => name.startsWith("AWS_"));
  const environment = { ...Object.fromEntries(isolated), AWS_ENDPOINT_URL: `http://${loopback}:${gatewayPort}` };
  const access = new Access(props, stateBucket, moto);
  const lambda = new Lambda(deployment.functions, synthesised.codeFolder, {
    ...environment,
    BED_CALLS_FILE: access.callsFile,
  });
  stops.push(await startGateway(gatewayPort, { lambda, stateBucket, moto }), () => lambda.stop());
  const queue = new QueuePoller(deployment, lambda, moto);
  stops.push(() => queue.stop());
  const { Reason } = await access.deploy(lambda, props, synthesised);
  if (Reason) throw new Error(Reason);
  const declare: StackBed["declare"] = (link) => access.addLink(link).then(() => link);

  const folder = tempFolder();
  const secrets = new SecretsManagerClient({ endpoint: moto });
  const secret = async (SecretString: string): Promise<string> => {
    const Name = `ferryline/${randomUUID()}`;
    await secrets.send(new CreateSecretCommand({ Name, SecretString }));
    return Name;
  };
  const start: StackBed["start"] = <Json>([name, ...args]: string[], extra = {}) => {
    const command = startCommand<Json>([name!, "--stack", STACK_NAME, ...args], { ...environment, ...extra }, folder);
    stops.push(async () => void command.process.kill("SIGKILL"));
    return command;
  };
  return {
    lambda,
    queue,
    events: new Events(lambda, moto),
    executions: new Executions(deployment.stateMachineArn, moto),
    stateBucket,
    access,
    declare,
    environment,
    start,
    cli: <Json>(...args: string[]) => start<Json>(args).finished,
    jobFile(job) {
      const path = join(folder, `job-${randomUUID()}.json`);
      writeFileSync(path, JSON.stringify(job));
      return path;
    },
    async link(to) {
      if ("endpoint" in to) return declare({ url: `s3://${to.name}`, endpoint: to.endpoint });
      const login = JSON.stringify({ username: new URL(to.url).username, password: to.password });
      return declare({ url: to.urlWithoutPassword, secret: await secret(login) });
    },
    secret,
  };
}
