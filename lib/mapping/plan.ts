import type { Table } from "../contracts/schema.ts";
import type { Converter, Job } from "../job/job.ts";
import { tableJob } from "../job/tables.ts";
import { constantOf, constantsOf, originOf } from "./added-fields.ts";
import { compileChain, hides, readsOf, type Chain } from "./chain.ts";
import { describeField } from "./describe-field.ts";
import { layOut, type Slot } from "./layout.ts";

/** With neither `source` nor `constant`, the field holds the name of each row's file. */
export interface PlannedField extends Slot {
  constant?: string | null;
  /** In place of `constant`, where that differs between a table's shards. */
  byShard?: (string | null | undefined)[];
  description: string;
  converters: Converter[];
  /** Its values are masked or hashed, and no later expression can bring a source value back. */
  masked: boolean;
  /** What goes into it must not be shown: it, or another field of its source column, masks or hashes. */
  hidesInput: boolean;
}

/** Plain JSON. */
export interface MappingPlan {
  /** What the destination sees. */
  table: Table;
  /** One for each of the table's columns. */
  fields: PlannedField[];
  /** Whether any field masks or hashes. */
  masks: boolean;
  /** The source columns whose text the mapper reads, in rising order. Other cells are only passed along. */
  touched: number[];
}

/** Undefined where a table passes unchanged. Reads nothing but its arguments. */
export async function planMappings(job: Job, tables: Table[]): Promise<(MappingPlan | undefined)[]> {
  if (tables[0]?.files) return [undefined];
  const plans: (MappingPlan | undefined)[] = [];
  for (const [index, slots] of layOut(job, tables).entries()) {
    plans.push(await planTable(tableJob(job, tables[index]!), tables[index]!, slots));
  }
  return plans;
}

async function planTable(job: Job, table: Table, slots: Slot[]): Promise<MappingPlan | undefined> {
  const lookups = new Map(Object.keys(job.lookups).map((name) => [name, new Map<string, string>()]));
  const chains: Chain[] = [];
  for (const slot of slots) chains.push(await compileChain(job, table, slot, lookups));
  const isAsItWas = ({ name, source }: Slot, index: number): boolean =>
    source === index && name === table.columns[index]!.name && chains[index]!.steps.length === 0;
  if (slots.length === table.columns.length && slots.every(isAsItWas)) return undefined;

  const hiding = slots.filter((_, index) => chains[index]!.steps.some(hides));
  const fields = slots.map((slot, index): PlannedField => {
    const { steps } = chains[index]!;
    const field = slot.listed === undefined ? undefined : job.mapping.fields[slot.listed];
    const sourceName = slot.source === undefined ? undefined : table.columns[slot.source]!.name;
    const constant = field && constantOf(field, originOf(job.source.link, table));
    return {
      ...slot,
      constant,
      byShard: field && constantsOf(field, table),
      description: field ? describeField(field, sourceName, constant) : slot.name,
      converters: field?.convert ?? [],
      masked: steps.findLastIndex(hides) > steps.findLastIndex((step) => readsOf(step).length > 0),
      hidesInput: hiding.some((other) => other === slot || (slot.source !== undefined && other.source === slot.source)),
    };
  });
  const touched = chains.flatMap(({ steps }, index) =>
    steps.length === 0 ? [] : [slots[index]!.source ?? [], ...steps.map(readsOf)].flat(),
  );
  const { key, notes } = mappedKey(table, slots, chains);
  return {
    table: {
      ...table,
      columns: chains.map(({ column, steps }, index) => {
        // What is known of a file's values does not hold for what converters make of them.
        const untyped =
          steps.every(({ kind }) => kind === "trim") && table.columns[slots[index]!.source ?? -1]?.untyped;
        return untyped ? { ...column, untyped } : column;
      }),
      key,
      encodings: [],
      notes: [...table.notes, ...notes],
    },
    fields,
    masks: hiding.length > 0,
    touched: [...new Set(touched)].sort((a, b) => a - b),
  };
}

/** A mask makes keys collide by design, and an expression may also give NULL. Part of a key is no key. */
function mappedKey(table: Table, slots: Slot[], chains: Chain[]): { key: string[]; notes: string[] } {
  const key: string[] = [];
  for (const name of table.key) {
    const source = table.columns.findIndex((column) => column.name === name);
    const carriers = chains.filter((_, index) => slots[index]!.source === source);
    const [best] = carriers
      .filter(({ steps }) => steps.every(({ kind }) => kind !== "mask" && kind !== "expression"))
      .sort((a, b) => a.steps.length - b.steps.length);
    if (!best) {
      const cause =
        carriers.length === 0
          ? "is excluded"
          : "is masked or computed, so its values may repeat; a hash would keep them apart";
      return { key: [], notes: [`The primary key of ${table.name} is not carried over, because ${name} ${cause}.`] };
    }
    key.push(best.column.name);
  }
  return { key, notes: [] };
}
