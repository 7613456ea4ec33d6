/** Tasks under way, bounded in number and in weight. After a failure it starts no more, and lets the rest end. */
export class Pool {
  readonly #mostTasks: number;
  readonly #mostWeight: number;
  #tasks = 0;
  #weight = 0;
  #failure: { error: unknown } | undefined;
  #wake = (): void => {};

  constructor(mostTasks: number, mostWeight: number) {
    this.#mostTasks = mostTasks;
    this.#mostWeight = mostWeight;
  }

  /** False once a task has failed. */
  async makeRoom(weight: number): Promise<boolean> {
    while (this.#tasks > 0 && (this.#tasks >= this.#mostTasks || this.#weight + weight > this.#mostWeight)) {
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return !this.#failure;
  }

  start(weight: number, task: () => Promise<void>): void {
    this.#tasks++;
    this.#weight += weight;
    void task()
      .catch((error: unknown) => (this.#failure ??= { error }))
      .then(() => {
        this.#tasks--;
        this.#weight -= weight;
        this.#wake();
      });
  }

  async drain(): Promise<void> {
    if (!(await this.makeRoom(Infinity))) throw this.#failure!.error;
  }
}
