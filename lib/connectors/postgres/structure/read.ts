import {
  bareStructure,
  type ColumnStructure,
  type Counter,
  type Expression,
  type Index,
  type Structure,
  type TableStructure,
} from "../../../contracts/structure.ts";
import type { Subject } from "../../sql/builder.ts";
import type { Session } from "../../sql/dialect.ts";
import { keyActions, relaxed } from "../../sql/structure/keys.ts";
import { findWords, firstGroup, is, listItems, textOf } from "../../sql/structure/tokens.ts";
import { syntax } from "../syntax.ts";
import { FAMILY } from "../types.ts";
import { expressionOf } from "./expression.ts";
import {
  moreFacts,
  otherObjects,
  records,
  tableFacts,
  type ColumnFacts,
  type MoreFacts,
  type TableFacts,
} from "./facts.ts";
import { readObjects } from "./objects.ts";
import { positionsOf, sequenceFacts } from "./sequences.ts";

type Parse = (sql: string, needs?: string[]) => Expression;

export async function readStructure(session: Session, subjects: Subject[], whole: boolean): Promise<Structure> {
  const names = subjects.map(({ stored }) => stored);
  const facts = names.some(Boolean) ? await tableFacts(session, names) : [];
  const flagged = facts.filter(({ hasMore }) => hasMore).map(({ oid }) => oid);
  const more = new Map((flagged.length > 0 ? await moreFacts(session, flagged) : []).map((each) => [each.oid, each]));
  const places = new Map(facts.map(({ oid, place }) => [oid, place]));

  const tables = subjects.map(bareStructure);
  for (const each of facts) tables[each.place] = tableOf(each, more.get(each.oid), places, subjects[each.place]!);
  const counts = ({ identity, given }: ColumnFacts): boolean => identity !== "" || !!given?.startsWith("nextval(");
  if (facts.some(({ columns }) => columns.some(counts))) await addCounters(session, subjects, facts, tables);
  await addComputedTypes(session, subjects, tables);
  return {
    flavour: FAMILY,
    tables,
    objects: await readObjects(session, tables.flatMap(needsIn)),
    leftOut: whole ? await otherObjects(session) : [],
  };
}

function tableOf(
  facts: TableFacts,
  more: MoreFacts | undefined,
  places: Map<string, number>,
  subject: Subject,
): TableStructure {
  const names = new Set(facts.columns.map(({ name }) => name));
  const parse: Parse = (sql, needs) => expressionOf(sql, names, needs);
  const table: TableStructure = {
    ...bareStructure(),
    columns: new Map(facts.columns.map((column) => [column.name, columnOf(column, parse)])),
    indexes: facts.indexes.map((index) => indexOf(index, facts, parse)),
    comment: facts.comment ?? undefined,
    leftOut: [...(more?.leftOut ?? []), ...(facts.hasGrants ? [{ what: "grants", name: "" }] : [])],
  };
  for (const { name, type, sql, parent, needs, comment } of facts.constraints) {
    const { inside, after } = firstGroup(parse(sql).tokens);
    const named = { name, comment: comment ?? undefined };
    if (type === "c") table.checks.push({ ...named, condition: { tokens: inside, needs }, options: textOf(after) });
    if (type !== "f") continue;
    const referred = firstGroup(after);
    const nameIn = (tokens: Expression["tokens"]): string => textOf(tokens).replace(/^"|"$/g, "").replaceAll('""', '"');
    table.foreignKeys.push({
      ...named,
      ...keyActions(referred.after),
      columns: listItems(inside).map(nameIn),
      parent: places.get(parent),
      parentColumns: listItems(referred.inside).map(nameIn),
      deferrable: findWords(referred.after, "deferrable") >= 0,
      native: { tokens: referred.after, needs: [] },
    });
  }
  if (!more) return table;

  // A parent that is not in the job is no table's place.
  table.inherits = more.parents.map((oid) => places.get(oid) ?? -1);
  const order = new Map(more.partitions.map(({ oid }, place) => [oid, place]));
  if (more.partitions.some(({ kind }) => kind === "f")) table.leftOut.push({ what: "foreign partitions", name: "" });
  else if (more.partitionKey) {
    table.partitioning = {
      by: parse(more.partitionKey),
      partitions: more.partitions.map(({ name, parent, bounds, key }) => {
        return { name, bounds, parent: order.get(parent), by: key === null ? undefined : parse(key) };
      }),
    };
  }
  return more.hasHeirs && !subject.withoutHeirs ? relaxed(table, "its heirs' rows come with it") : table;
}

function columnOf(
  { given, needs, generated, type, declaration, collation, comment }: ColumnFacts,
  parse: Parse,
): ColumnStructure {
  const expression = given === null || /^NULL(::|$)/.test(given) ? undefined : parse(given, needs);
  return {
    ...(generated && expression ? { generated: { expression, stored: generated === "s" } } : { default: expression }),
    type: declaration === null ? undefined : { declaration, need: `pg_type:${type}` },
    collation: collation === null ? undefined : `pg_collation:${collation}`,
    comment: comment ?? undefined,
  };
}

function indexOf(facts: TableFacts["indexes"][number], table: TableFacts, parse: Parse): Index {
  const constraint = table.constraints.find(({ type, index }) => type !== "f" && index === facts.oid);
  const needs = [...facts.needs, ...(constraint?.needs ?? [])];
  const all = parse(facts.sql).tokens;
  const tokens = all.slice(findWords(all, "using"));
  const { inside, after } = firstGroup(tokens);
  const where = findWords(after, "where");
  return {
    name: facts.name,
    method: constraint?.type !== "x" && ["btree", "hash", "brin"].includes(tokens[1]!.value) ? "ordered" : "other",
    unique: is(all[1], "unique"),
    primary: facts.primary,
    parts: listItems(inside).map((part) => {
      const descending = findWords(part, "desc") >= 0;
      if (part[0]!.kind === "column") return { column: part[0]!.value, descending };
      return { expression: { tokens: part.slice(0, part.length - firstGroup(part).after.length), needs }, descending };
    }),
    where: where < 0 ? undefined : { tokens: after.slice(where + 1), needs },
    nullsAreEqual: findWords(after, "nulls", "not", "distinct") >= 0,
    native: { tokens: constraint ? parse(constraint.sql).tokens : tokens, needs, constraint: !!constraint },
    comment: constraint?.comment ?? facts.comment ?? undefined,
  };
}

async function addCounters(
  session: Session,
  subjects: Subject[],
  facts: TableFacts[],
  tables: TableStructure[],
): Promise<void> {
  const sequences = await sequenceFacts(
    session,
    subjects.map(({ stored }) => stored),
  );
  const positions = await positionsOf(session, sequences);
  const columnsAt = new Map(facts.map(({ place, columns }) => [place, columns]));
  for (const { place, column: name, oid, isOwn, step, ...sequence } of sequences) {
    const column = tables[place]!.columns.get(name)!;
    const { identity } = columnsAt.get(place)!.find((each) => each.name === name)!;
    const counter: Counter = { next: positions.get(oid), step, sequence };
    if (identity) counter.identity = identity === "a" ? "always" : "by default";
    if (identity || isOwn) column.default = undefined;
    else counter.shared = `pg_class:${oid}`;
    column.counter = counter;
    if (counter.next !== undefined) continue;
    tables[place]!.leftOut.push({
      what: "positions of sequences that this user may not read, which go on after the highest id",
      name,
    });
  }
}

/** The columns of a query, and those that the source computes, may have users' types too. */
async function addComputedTypes(session: Session, subjects: Subject[], tables: TableStructure[]): Promise<void> {
  for (const [place, { columns }] of subjects.entries()) {
    for (const { name, native } of columns) {
      if (!native || native.builtIn || tables[place]!.columns.has(name)) continue;
      const oid = (await session.query(`SELECT to_regtype(${syntax.text(native.declaration)})::oid`))[0]![0];
      if (!oid) continue;
      const [found] = await records<{ path: string }>(session, `SELECT format_type(${oid}, NULL) AS path`);
      const modifier = /\([^"]*\)/.exec(native.declaration)?.[0] ?? "";
      const declaration = found!.path.replace(/(\[\])?$/, (brackets) => modifier + brackets);
      tables[place]!.columns.set(name, { type: { declaration, need: `pg_type:${oid}` } });
    }
  }
}

function needsIn({ columns, indexes, checks }: TableStructure): string[] {
  return [
    ...[...columns.values()].flatMap((column) => [
      column.default?.needs,
      column.generated?.expression.needs,
      column.type?.need,
      column.collation,
    ]),
    ...indexes.map(({ native }) => native?.needs),
    ...checks.map(({ condition }) => condition.needs),
  ].flatMap((keys) => keys ?? []);
}
