import type { Finding } from "../../contracts/check.ts";
import { NothingToDo, toFailure } from "../../contracts/errors.ts";

/** What a check has found so far, each thing once. */
export class Findings {
  readonly #found = new Map<string, Finding>();

  add(status: Finding["status"], about: Finding["about"], message: string): void {
    this.#found.set(`${about} ${message}`, { status, about, message });
  }

  addAll(findings: Finding[]): void {
    for (const { status, about, message } of findings) this.add(status, about, message);
  }

  /** Turns the work's failure into a finding that blocks, so that the check can go on. An invalid job still throws. */
  async attempt<T>(about: Finding["about"], work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const { kind, message } = toFailure(error);
      if (kind === "invalid") throw error;
      if (error instanceof NothingToDo) this.add("warning", about, `${message} There is nothing to move now.`);
      else this.add("blocked", about, message);
      return undefined;
    }
  }

  all(): Finding[] {
    return [...this.#found.values()];
  }
}
