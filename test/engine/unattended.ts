import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SlotRef } from "../../lib/contracts/runner.ts";
import type { StartRequest } from "../../lib/service/operations.ts";
import type { Host } from "../../lib/service/run-service.ts";
import { Rig } from "./rig.ts";

/** A rig with a stack's kind of runner, whose slots have a driver only once they are launched. */
export class UnattendedRig extends Rig {
  readonly launched: SlotRef[] = [];
  /** Whether a slot that was claimed and not launched counts as dead by now. */
  launchesAreOverdue = false;
  readonly document = {
    variables: { text: "plain" },
    source: { link: "in.csv" },
    destination: { link: "out.csv", duplicates: "replace" },
    mapping: { fields: [{ value: "${text}", to: "text" }] },
  };
  #stepsLeft = Infinity;

  constructor() {
    super();
    writeFileSync(join(this.home, "in.csv"), "id\n1\n2\n");
  }

  override get host(): Host {
    const { engine, keyring, runner } = super.host;
    const { files } = engine.store;
    const [put, remove] = [files.put.bind(files), files.remove.bind(files)];
    files.put = (...args) => this.#step(() => put(...args));
    files.remove = (...args) => this.#step(() => remove(...args));
    const isLaunched = (identity: string): boolean => this.launched.some((ref) => runner.identify(ref) === identity);
    return {
      engine,
      keyring,
      unattended: true,
      runner: {
        identify: runner.identify,
        isAlive: async (identity, at) =>
          isLaunched(identity) ? runner.isAlive(identity, at) : !this.launchesAreOverdue,
        launch: (ref) => this.#step(async () => void (isLaunched(runner.identify(ref)) || this.launched.push(ref))),
      },
    };
  }

  request(more: Partial<StartRequest> = {}): Promise<SlotRef> {
    const { document, home: baseFolder } = this;
    return this.service.start({ document, defaultName: "job", baseFolder, variables: {}, ...more });
  }

  async statuses(): Promise<string[]> {
    return (await this.service.runs({})).items.map(({ status }) => status);
  }

  /** Lets the work change this many things, and nothing after that. */
  async survives(steps: number, work: () => Promise<unknown>): Promise<boolean> {
    this.#stepsLeft = steps;
    await work().catch(() => undefined);
    const survived = this.#stepsLeft >= 0;
    this.#stepsLeft = Infinity;
    return survived;
  }

  #step<T>(change: () => Promise<T>): Promise<T> {
    return --this.#stepsLeft < 0 ? Promise.reject(new Error("The process died.")) : change();
  }
}
