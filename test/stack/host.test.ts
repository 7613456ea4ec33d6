import { afterEach, describe, expect, it, vi } from "vitest";
import { deadlineOf } from "../../functions/shared/deadline.ts";
import { ExecutionRunner } from "../../functions/shared/execution-runner.ts";
import { logger } from "../../functions/shared/handler.ts";
import { fakeStepFunctions } from "./fake-step-functions.ts";

logger.setLogLevel("SILENT");
afterEach(() => vi.useRealTimers());

describe("the execution runner", () => {
  const machine = "arn:aws:states:us-east-1:123456789012:stateMachine:Runs";
  const ref = { runId: "20300101-000000-000-abcdef", slot: 2 };
  const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();
  const runnerThatHears = (reply: object | string) =>
    new ExecutionRunner(fakeStepFunctions(() => reply).client, machine);

  it("takes an execution that already exists for its own, and reports any other refusal", async () => {
    await expect(runnerThatHears("ExecutionAlreadyExists").launch(ref)).resolves.toBeUndefined();
    await expect(runnerThatHears("ExecutionLimitExceeded").launch(ref)).rejects.toThrow(/Cannot start.*LimitExceeded/);
  });

  it.each([
    [{ status: "RUNNING" }, 60, true],
    [{ status: "TIMED_OUT" }, 0, false],
    ["ExecutionDoesNotExist", 1, true],
    ["ExecutionDoesNotExist", 3, false],
    ["ThrottlingException", 60, true],
  ])("on %j, %i minutes after the claim, answers that the driver is alive: %s", async (reply, minutes, alive) => {
    const runner = runnerThatHears(reply);
    expect(await runner.isAlive(runner.identify(ref), minutesAgo(minutes))).toBe(alive);
  });

  it("describes an execution four times a minute, however often it is asked", async () => {
    vi.useFakeTimers();
    const { client, calls } = fakeStepFunctions(() => ({ status: "RUNNING" }));
    const runner = new ExecutionRunner(client, machine);

    for (let poll = 0; poll < 120; poll++, vi.advanceTimersByTime(500)) await runner.isAlive("arn", minutesAgo(1));

    expect(calls).toHaveLength(4);
  });
});

it("sets deadlines that leave time to commit, and then time to answer", () => {
  vi.useFakeTimers({ now: 0 });
  expect(deadlineOf({ getRemainingTimeInMillis: () => 900_000 })).toEqual({ soft: 600_000, hard: 855_000 });
});
