import type { Target } from "../../../contracts/destination.ts";

/** Where engines look up the tables that exports make. */
export interface Catalogue {
  /** Writes nothing. Answers the target with its entry, or refuses one that would take another table's. */
  design(target: Target, name: string): Promise<Target>;
  /** What `register` would do. */
  explain(target: Target): string;
  /** Once the parts show and the replaced ones are gone. Safe to repeat, and to call late. */
  register(target: Target, parts: string[]): Promise<void>;
  close(): void;
}
