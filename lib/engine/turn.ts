import type { Deadline, Destination, Load, Mandate } from "../contracts/destination.ts";
import { FerrylineError } from "../contracts/errors.ts";
import type { ReadBack, Reading } from "../contracts/read-back.ts";
import type { SlotRef } from "../contracts/runner.ts";
import type { Source } from "../contracts/source.ts";
import type { Job, Side } from "../job/job.ts";
import type { Design } from "../store/records.ts";
import type { GenerationState, RunState } from "../store/run-state.ts";
import type { SlotState } from "../store/slot-state.ts";
import type { Engine } from "./engine.ts";

/** Connectors that one worker keeps from split to split of a run, so that it logs in once. */
export class Connections {
  source: Promise<Source> | undefined;
  destination: Promise<Destination> | undefined;
  readBack: Promise<ReadBack> | undefined;

  /** Interrupts whatever they are doing. */
  async close(): Promise<void> {
    const open = [this.source, this.destination, this.readBack];
    this.source = this.destination = this.readBack = undefined;
    await Promise.allSettled(open.map(async (connector) => (await connector)?.close()));
  }
}

/** One call's view of a run: its slot, its generation, and connectors that open when first needed. */
export class Turn {
  readonly engine: Engine;
  readonly job: Job;
  readonly run: RunState;
  readonly slotNumber: number;
  readonly slot: SlotState;
  readonly generationNumber: number;
  readonly generation: GenerationState;
  /** True once this call has seen that every split has its receipt. */
  finalising = false;
  #open = new Connections();

  private constructor(engine: Engine, job: Job, run: RunState, slot: number, generation: number) {
    this.engine = engine;
    this.job = job;
    this.run = run;
    this.slotNumber = slot;
    this.slot = run.slot(slot);
    this.generationNumber = generation;
    this.generation = run.generation(generation);
  }

  /** Without a generation, takes the run's current one. Connections that are `kept` stay open, for their owner to close. */
  static async use<T>(
    engine: Engine,
    ref: SlotRef & { generation?: number },
    work: (turn: Turn) => Promise<T>,
    kept?: Connections,
  ): Promise<T> {
    const run = engine.store.run(ref.runId);
    const { job } = await run.record.require();
    const turn = new Turn(engine, job, run, ref.slot, ref.generation ?? (await run.redos.length()));
    if (kept) turn.#open = kept;
    try {
      return await work(turn);
    } finally {
      if (!kept) await turn.disconnect();
    }
  }

  source(): Promise<Source> {
    return (this.#open.source ??= this.engine.openSource(this.job));
  }

  destination(): Promise<Destination> {
    return (this.#open.destination ??= this.engine.openDestination(this.job, this.run.journal));
  }

  readBack(): Promise<ReadBack> {
    return (this.#open.readBack ??= this.engine.openReadBack(this.job));
  }

  reading(side: Side): Promise<Reading> {
    return side === "source" ? this.source() : this.readBack();
  }

  load(design: Design): Load {
    return { runId: this.run.runId, generation: this.generationNumber, targets: design.targets };
  }

  mandate(deadline: Deadline): Mandate {
    const confirm = async (): Promise<void> => {
      if ((await this.run.outcome(this.slotNumber)) ?? (await this.run.discarded.get()))
        throw new FerrylineError("transient", "The run has ended.");
    };
    return { slot: this.slotNumber, deadline, confirm };
  }

  /** Interrupts whatever the connectors are doing. Later use opens new ones. */
  disconnect(): Promise<void> {
    return this.#open.close();
  }
}
