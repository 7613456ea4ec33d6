import { fork, type ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { HandlerName } from "../../../infra/handler-code.ts";
import { environmentBin } from "../../testbed/environments.ts";
import type { DeployedFunction } from "./deploy.ts";

export interface InvocationResult {
  failed: boolean;
  payload: unknown;
}

export interface Invocation {
  handler: HandlerName;
  event: unknown;
  pid: number;
  /** Never rejects. */
  result: Promise<InvocationResult>;
  /** As a crash would. Like the other two, it does nothing once the invocation has ended. */
  kill(): void;
  /** Freezes the process. Its timeout still runs. */
  pause(): void;
  resume(): void;
}

/** Stands in for Lambda: a process runs one invocation at a time, stays warm, and is killed at its timeout. */
export class Lambda extends EventEmitter<{ invocation: [Invocation] }> {
  /** Every line that any function has written. */
  readonly logs: string[] = [];
  readonly #functions: DeployedFunction[];
  readonly #codeFolder: string;
  readonly #aws: Record<string, string>;
  readonly #running = new Set<Invocation>();
  /** Replaced when the environment changes, which retires the processes that were started for the old one. */
  #warm = new Map<ChildProcess, HandlerName>();
  #extra: Record<string, string> = {};
  #stopped = false;

  constructor(functions: DeployedFunction[], codeFolder: string, awsEnvironment: Record<string, string>) {
    super();
    this.#functions = functions;
    this.#codeFolder = codeFolder;
    this.#aws = awsEnvironment;
  }

  running(handler?: HandlerName): Invocation[] {
    return [...this.#running].filter((invocation) => handler === undefined || invocation.handler === handler);
  }

  /** For invocations from now on. It replaces what an earlier call set. */
  setEnvironment(variables: Record<string, string>): void {
    this.#extra = variables;
    for (const child of this.#warm.keys()) child.kill("SIGKILL");
    this.#warm = new Map();
  }

  /** Takes a handler's name, or a function's name or ARN. */
  invoke(target: string, event: unknown): Promise<InvocationResult> {
    const deployed = this.#functions.find(({ handler, name, arn }) => [handler, name, arn].includes(target));
    if (!deployed || this.#stopped) return Promise.resolve(failure("ResourceNotFoundException", `No ${target}.`));
    const warm = this.#warm;
    const child = [...warm].find(([, handler]) => handler === deployed.handler)?.[0] ?? this.#coldStart(deployed);
    warm.delete(child);

    // A process may answer just before a signal reaches it, so one that was signalled is not used again.
    const signal = (name: NodeJS.Signals) => () => void (this.#running.has(invocation) && child.kill(name));
    const invocation: Invocation = {
      handler: deployed.handler,
      event,
      pid: child.pid!,
      kill: signal("SIGKILL"),
      pause: signal("SIGSTOP"),
      resume: signal("SIGCONT"),
      result: call(child, deployed, event).finally(() => {
        this.#running.delete(invocation);
        if (warm === this.#warm && child.connected && !child.killed) warm.set(child, deployed.handler);
        else child.kill("SIGKILL");
      }),
    };
    this.#running.add(invocation);
    this.emit("invocation", invocation);
    return invocation.result;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.setEnvironment({});
    for (const invocation of this.#running) invocation.kill();
    await Promise.all(this.running().map(({ result }) => result));
  }

  #coldStart({ handler, environment }: DeployedFunction): ChildProcess {
    const child = fork(join(import.meta.dirname, "runtime.mjs"), [join(this.#codeFolder, `${handler}.mjs`)], {
      execPath: join(environmentBin("aws"), "node"),
      execArgv: [],
      cwd: this.#codeFolder,
      env: { ...this.#aws, ...environment, ...this.#extra },
      silent: true,
    });
    for (const input of [child.stdout!, child.stderr!])
      createInterface({ input }).on("line", (line) => this.logs.push(line));
    // A send to a process that has just died; its exit is the news.
    child.on("error", () => undefined);
    child.once("exit", () => this.#warm.delete(child));
    return child;
  }
}

function failure(errorType: string, errorMessage: string): InvocationResult {
  return { failed: true, payload: { errorType, errorMessage } };
}

function call(child: ChildProcess, deployed: DeployedFunction, event: unknown): Promise<InvocationResult> {
  const { name, arn, memory, timeoutSeconds } = deployed;
  const context = { functionName: name, invokedFunctionArn: arn, memoryLimitInMB: memory, awsRequestId: randomUUID() };
  return new Promise((resolve) => {
    let death = failure("Runtime.ExitError", "Runtime exited with error: signal: killed");
    const timeout = setTimeout(() => {
      death = failure("Sandbox.Timedout", `Task timed out after ${timeoutSeconds} seconds`);
      child.kill("SIGKILL");
    }, timeoutSeconds * 1000);
    const end = (result: InvocationResult): void => {
      clearTimeout(timeout);
      child.off("message", end).off("exit", died);
      resolve(result);
    };
    const died = (): void => end(death);
    child.on("message", end).on("exit", died);
    child.send({ event, context, deadline: Date.now() + timeoutSeconds * 1000 });
  });
}
