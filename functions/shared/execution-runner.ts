import {
  DescribeExecutionCommand,
  StartExecutionCommand,
  StopExecutionCommand,
  type SFNClient,
} from "@aws-sdk/client-sfn";
import { FerrylineError } from "../../lib/contracts/errors.ts";
import type { Runner, SlotRef } from "../../lib/contracts/runner.ts";
import { CONTROL_SECONDS } from "./control-protocol.ts";
import { loggable, logger } from "./handler.ts";

/** A small Region allows an account ten DescribeExecution calls a second, and `status` is polled. */
const TRUST_MILLISECONDS = 15_000;

export type ExecutionState = "running" | "ended" | "missing";

/** Slots are driven by executions of the state machine. An identity is an execution's ARN. */
export class ExecutionRunner implements Runner {
  readonly #client: SFNClient;
  readonly #stateMachineArn: string;
  readonly #sightings = new Map<string, { alive: Promise<boolean>; until: number }>();

  constructor(client: SFNClient, stateMachineArn: string) {
    this.#client = client;
    this.#stateMachineArn = stateMachineArn;
  }

  identify(ref: SlotRef): string {
    return `${this.#stateMachineArn.replace(":stateMachine:", ":execution:")}:${executionName(ref)}`;
  }

  isAlive(executionArn: string, claimedAt: string): Promise<boolean> {
    const now = Date.now();
    for (const [arn, { until }] of this.#sightings) if (until <= now) this.#sightings.delete(arn);
    const alive = this.#sightings.get(executionArn)?.alive ?? this.#look(executionArn, claimedAt);
    if (!this.#sightings.has(executionArn))
      this.#sightings.set(executionArn, { alive, until: now + TRUST_MILLISECONDS });
    // A missing execution may yet be started, by whoever finishes a start that died.
    return alive.then((isAlive) => {
      if (!isAlive) this.#sightings.delete(executionArn);
      return isAlive;
    });
  }

  /** Always asks. */
  async stateOf(executionArn: string): Promise<ExecutionState> {
    try {
      const { status } = await this.#client.send(new DescribeExecutionCommand({ executionArn }));
      return status === "RUNNING" ? "running" : "ended";
    } catch (error) {
      if ((error as Error).name === "ExecutionDoesNotExist") return "missing";
      throw error;
    }
  }

  /** The name and the input depend on the slot alone, so a repeated call starts nothing more. */
  async launch({ runId, slot }: SlotRef): Promise<void> {
    const execution = { name: executionName({ runId, slot }), input: JSON.stringify({ runId, slot }) };
    try {
      await this.#client.send(new StartExecutionCommand({ stateMachineArn: this.#stateMachineArn, ...execution }));
    } catch (cause) {
      const { name, message } = cause as Error;
      if (name === "ExecutionAlreadyExists") return;
      throw new FerrylineError("refused", `Cannot start the state machine for run ${runId}: ${message}`, { cause });
    }
  }

  async dismiss(executionArn: string): Promise<void> {
    try {
      await this.#client.send(new StopExecutionCommand({ executionArn, cause: "The run was stopped." }));
    } catch (error) {
      // The slot has its outcome, so an execution that is still there ends at its next step.
      logger.warn("The execution could not be stopped.", loggable(error));
    }
  }

  async #look(executionArn: string, claimedAt: string): Promise<boolean> {
    try {
      const state = await this.stateOf(executionArn);
      // Whoever claimed the slot may yet start its execution, until that invocation has timed out.
      return state === "missing" ? Date.now() - Date.parse(claimedAt) < CONTROL_SECONDS * 1000 : state === "running";
    } catch (error) {
      logger.warn("The execution could not be described, so it counts as running.", loggable(error));
      return true;
    }
  }
}

function executionName({ runId, slot }: SlotRef): string {
  return `${runId}_${slot}`;
}
