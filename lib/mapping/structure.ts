import type {
  ColumnStructure,
  Expression,
  ForeignKeyStructure,
  Index,
  IndexPart,
  Structure,
  TableStructure,
} from "../contracts/structure.ts";
import type { Table } from "../contracts/schema.ts";
import type { Converter } from "../job/job.ts";
import type { MappingPlan } from "./plan.ts";

/** What became of a source column. Undefined when it is excluded. */
type Fate = (column: string) => { name: string; converters: Converter[] } | undefined;

const BECAUSE = "on columns that the mapping excludes or converts";
/** Different values stay different. */
const KEEPS_APART: Converter["kind"][] = ["hash", "reverse"];

/** Gives columns their mapped names, and leaves out whatever the mapped values might not agree with. */
export function mappedStructure(structure: Structure, tables: Table[], plans: (MappingPlan | null)[]): Structure {
  if (plans.every((plan) => plan === null)) return structure;
  const fates = tables.map((table, index) => fateIn(table, plans[index]!));
  return { ...structure, tables: structure.tables.map((table, index) => mappedTable(table, fates[index]!, fates)) };
}

function fateIn(table: Table, plan: MappingPlan | null): Fate {
  if (!plan) return (name) => ({ name, converters: [] });
  const carriers = plan.fields
    .filter(({ source }) => source !== undefined)
    .sort((a, b) => a.converters.length - b.converters.length);
  return (column) => carriers.find(({ source }) => table.columns[source!]!.name === column);
}

function mappedTable(table: TableStructure, fate: Fate, fates: Fate[]): TableStructure {
  const leftOut = [...table.leftOut];
  const lose = (what: string, name: string): [] => (leftOut.push({ what: `${what} ${BECAUSE}`, name }), []);

  const columns = new Map<string, ColumnStructure>();
  for (const [name, column] of table.columns) {
    const mapped = fate(name);
    if (!mapped) continue;
    const isIntact = mapped.converters.length === 0;
    const given = isIntact ? column.default && renamed(column.default, fate) : undefined;
    const computed = isIntact ? column.generated && renamed(column.generated.expression, fate) : undefined;
    if ((column.default && !given) || (column.counter && !isIntact)) lose("defaults", mapped.name);
    if (column.generated && !computed) lose("expressions of generated columns", mapped.name);
    const generated = computed && { ...column.generated!, expression: computed };
    columns.set(mapped.name, isIntact ? { ...column, default: given, generated } : { comment: column.comment });
  }
  return {
    ...table,
    columns,
    indexes: table.indexes.flatMap((index) => {
      const mapped = mappedIndex(index, fate);
      // The mapping's own plan decides about the primary key, and says so.
      if (index.primary) return mapped?.unique ? [mapped] : [];
      if (mapped && mapped.unique !== index.unique) lose("the uniqueness of indexes", index.name);
      return mapped ? [mapped] : lose("indexes", index.name);
    }),
    foreignKeys: table.foreignKeys.flatMap((key) =>
      key.parent === undefined ? [key] : (mappedKey(key, fate, fates[key.parent]!) ?? lose("foreign keys", key.name)),
    ),
    checks: table.checks.flatMap((check) => {
      const condition = renamed(check.condition, fate);
      return condition ? [{ ...check, condition }] : lose("checks", check.name);
    }),
    partitioning: table.partitioning && (mappedPartitioning(table.partitioning, fate) ?? void lose("partitions", "")),
    leftOut,
  };
}

/** Undefined unless each of its columns arrives as it is. */
function renamed<Kind extends Expression>(expression: Kind, fate: Fate): Kind | undefined {
  const tokens = [];
  for (const token of expression.tokens) {
    const mapped = token.kind === "column" ? fate(token.value) : { name: token.value, converters: [] };
    if (mapped?.converters.length !== 0) return undefined;
    tokens.push({ ...token, value: mapped.name });
  }
  return { ...expression, tokens };
}

function mappedIndex(index: Index, fate: Fate): Index | undefined {
  const parts: IndexPart[] = [];
  let { unique } = index;
  for (const part of index.parts) {
    const column = part.column === undefined ? undefined : fate(part.column);
    const expression = part.expression && renamed(part.expression, fate);
    if (!column && !expression) return undefined;
    const converters = column?.converters ?? [];
    if (converters.length > 0 && index.method !== "ordered") return undefined;
    unique &&= converters.every(({ kind }) => KEEPS_APART.includes(kind));
    parts.push({ ...part, column: column?.name, expression, prefix: converters.length > 0 ? undefined : part.prefix });
  }
  const where = index.where && renamed(index.where, fate);
  if (index.where && !where) return undefined;
  return { ...index, parts, unique, where, native: index.native && renamed(index.native, fate) };
}

/** A key still holds when both of its sides are converted alike, by converters that look at nothing else. */
function mappedKey(key: ForeignKeyStructure, fate: Fate, parentFate: Fate): ForeignKeyStructure | undefined {
  const [own, parents] = [key.columns.map(fate), key.parentColumns.map(parentFate)];
  const agree = own.every(
    (column, place) =>
      column?.converters.every(({ kind }) => kind !== "mask" && kind !== "expression") &&
      JSON.stringify(column.converters) === JSON.stringify(parents[place]?.converters),
  );
  if (!agree) return undefined;
  const nameOnly: Fate = (column) => ({ name: fate(column)!.name, converters: [] });
  return {
    ...key,
    columns: own.map((column) => column!.name),
    parentColumns: parents.map((column) => column!.name),
    native: key.native && renamed(key.native, nameOnly),
  };
}

function mappedPartitioning(
  partitioning: NonNullable<TableStructure["partitioning"]>,
  fate: Fate,
): TableStructure["partitioning"] {
  const by = renamed(partitioning.by, fate);
  const partitions = partitioning.partitions.map((each) => ({ ...each, by: each.by && renamed(each.by, fate) }));
  const isWhole = partitions.every((each, place) => each.by ?? !partitioning.partitions[place]!.by);
  return by && isWhole ? { by, partitions } : undefined;
}
