import { FerrylineError } from "../../contracts/errors.ts";
import type { ForeignKey } from "./constraints.ts";
import type { SqlTarget } from "./design.ts";
import type { WorkArea } from "./work-area.ts";

export interface Reference extends ForeignKey {
  /** Set when the run loads the parent too. */
  staged?: SqlTarget;
}

/** An existing table of the load, with what it refers to. */
export interface Linked {
  index: number;
  target: SqlTarget;
  foreignKeys: Reference[];
}

/** The existing tables that are staged, in groups, each after those that it refers to. Tables that form a cycle share a group. */
export async function parentsFirst(area: WorkArea): Promise<Linked[][]> {
  const groups: Linked[][] = [];
  // Tarjan's algorithm: a group is complete when none of its tables leads to one that was opened earlier.
  const open: Linked[] = [];
  const depths = new Map<SqlTarget, number>();
  const visit = async (target: SqlTarget): Promise<number> => {
    if (target.detail.definition ?? target.direct) return Infinity;
    if (depths.has(target)) return depths.get(target)!;
    const depth = open.length;
    depths.set(target, depth);
    const keys = await area.writer.constraints.foreignKeys(target.detail.table);
    const foreignKeys = keys.map((key) => ({ ...key, staged: area.targetFor(key.parent) }));
    open.push({ index: area.targets.indexOf(target), target, foreignKeys });
    let earliest = depth;
    for (const { staged } of foreignKeys) if (staged) earliest = Math.min(earliest, await visit(staged));
    if (earliest < depth) return earliest;
    const group = open.splice(depth).reverse();
    for (const member of group) depths.set(member.target, Infinity);
    groups.push(group);
    return Infinity;
  };
  for (const target of area.targets) await visit(target);
  return groups;
}

export function isCycle(group: Linked[]): boolean {
  return group.length > 1 || group[0]!.foreignKeys.some(({ staged }) => staged === group[0]!.target);
}

/** For a system without `Constraints.cycles`. */
export async function refuseCycles(area: WorkArea): Promise<void> {
  const cycle = (await parentsFirst(area)).find((group) => group.length > 1);
  if (!cycle) return;
  throw new FerrylineError(
    "refused",
    `The foreign keys of ${cycle.map(({ target }) => target.name).join(", ")} form a cycle, and this server cannot write such tables at once. ` +
      "Disable one of those keys for the run, and enable it again afterwards.",
  );
}
