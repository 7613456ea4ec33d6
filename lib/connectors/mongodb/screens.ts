// Finds the staged documents that the target would refuse, by set, and with the server doing every comparison.
import type { Document } from "mongodb";
import type { Job } from "../../job/job.ts";
import { driverValue, elementsOf, fieldOf, restored } from "./bson/elements.ts";
import type { Plan, Uniqueness } from "./design.ts";
import type { WorkArea } from "./work-area.ts";

/** Holds a document's staged `_id` while it is looked at. */
const STAGED = "_ferryline_staged";
const PAGE_SIZE = 500;

export interface Screen {
  /** Absent where the documents are skipped, and not dirty. */
  reason?: string;
  column?: string;
  /** The staged ids of what it finds, from a place on. With `passed`, it can go on from there. */
  find(passed: number): AsyncIterable<{ ids: unknown[]; passed?: number }>;
}

const firstValue = (document: Buffer): unknown => driverValue(elementsOf(document)[0]!);

class Staged {
  readonly #area: WorkArea;
  readonly #sealed: string;
  readonly #target: string;
  readonly #plan: Plan;
  /** Stages that give each document as it will be, with its staged id. */
  readonly #view: Document[];

  constructor(area: WorkArea, table: number) {
    this.#area = area;
    this.#sealed = area.name(table, "sealed");
    ({ name: this.#target, detail: this.#plan } = area.targets[table]!);
    const root = this.#plan.staged === "outer" ? "$d" : "$$ROOT";
    this.#view = [{ $replaceRoot: { newRoot: { $mergeObjects: [root, { [STAGED]: "$_id" }] } } }];
  }

  async *repeats(rule: Uniqueness, keeps: "$min" | "$max"): ReturnType<Screen["find"]> {
    const pipeline = [
      ...this.#view,
      { $match: coveredBy(rule) },
      { $group: { _id: valuesOf(rule.fields), kept: { [keeps]: `$${STAGED}` }, ids: { $push: `$${STAGED}` } } },
      { $unwind: "$ids" },
      { $match: { $expr: { $ne: ["$ids", "$kept"] } } },
      { $project: { _id: "$ids" } },
    ];
    for await (const page of this.#pages(pipeline, rule.collation)) yield { ids: page.map(firstValue) };
  }

  /** A validator may forbid further fields, so it is shown the document alone. */
  async *invalid(validator: string): ReturnType<Screen["find"]> {
    const pipeline = [
      { $replaceRoot: { newRoot: "$d" } },
      { $match: { $nor: [restored(validator)] } },
      { $project: { _id: 1 } },
    ];
    await this.#area.session.command({ createIndexes: this.#sealed, indexes: [{ key: { "d._id": 1 }, name: "own" }] });
    for await (const page of this.#pages(pipeline, this.#plan.collation)) {
      yield { ids: await this.#ids([{ $match: { "d._id": { $in: page.map(firstValue) } } }]) };
    }
  }

  /** With `replaced`, the document that a row replaces by those fields is not in its way. */
  async *clashes(rule: Uniqueness, replaced: string[] | undefined, passed: number): ReturnType<Screen["find"]> {
    const { fields } = rule;
    const rows = [{ $sort: { _id: 1 } }, { $skip: passed }, ...this.#view];
    const project = { _id: `$${STAGED}`, key: valuesOf(fields) };
    for await (const page of this.#pages([...rows, { $project: project }])) {
      const keys = page.map((document) => valuesIn(document, "key"));
      const matching =
        fields.length === 1
          ? { [fields[0]!]: { $in: keys.map(([value]) => value) } }
          : { $or: keys.map((key) => equalTo(fields, key)) };
      const pipeline = [
        { $match: { $and: [coveredBy(rule), matching] } },
        { $project: { key: valuesOf(fields), same: valuesOf(replaced ?? fields) } },
      ];
      const found = await this.#area.session.all({ aggregate: this.#target, pipeline, ...collated(rule.collation) });
      const clauses = found.map((document) => ({
        ...equalTo(fields, valuesIn(document, "key")),
        ...(replaced && { $nor: [equalTo(replaced, valuesIn(document, "same"))] }),
      }));
      const inPage = { $match: { _id: { $in: page.map(firstValue) } } };
      const clashing = [
        inPage,
        ...this.#view,
        { $match: { $and: [coveredBy(rule), { $or: clauses }] } },
        { $project: { _id: `$${STAGED}` } },
      ];
      yield {
        ids: clauses.length > 0 ? await this.#ids(clashing, rule.collation) : [],
        passed: (passed += page.length),
      };
    }
  }

  #pages(pipeline: Document[], collation?: string): AsyncIterable<Buffer[]> {
    return this.#area.session.pages(
      { aggregate: this.#sealed, pipeline, allowDiskUse: true, ...collated(collation) },
      PAGE_SIZE,
    );
  }

  async #ids(stages: Document[], collation?: string): Promise<unknown[]> {
    const pipeline = [...stages, { $project: { _id: 1 } }];
    return (await this.#area.session.all({ aggregate: this.#sealed, pipeline, ...collated(collation) })).map(
      firstValue,
    );
  }
}

function collated(collation: string | undefined): Document {
  return collation === undefined ? {} : { collation: restored(collation) };
}

/** To an index, a missing field is null. */
function valuesOf(fields: string[]): Document {
  return Object.fromEntries(fields.map((field, place) => [`v${place}`, { $ifNull: [`$${field}`, null] }]));
}

function valuesIn(document: Buffer, name: string): unknown[] {
  return elementsOf(document, fieldOf(document, name)!.start).map(driverValue);
}

function equalTo(fields: string[], values: unknown[]): Document {
  return Object.fromEntries(fields.map((field, place) => [field, { $eq: values[place] }]));
}

function coveredBy({ fields, partial, sparse }: Uniqueness): unknown {
  if (partial !== undefined) return restored(partial);
  return sparse ? { $or: fields.map((field) => ({ [field]: { $exists: true } })) } : {};
}

/** In the order in which they apply. */
export function screensOf(area: WorkArea, table: number, { destination: { onConflict } }: Job): Screen[] {
  const { mode, staged: ids, identity, others, validator } = area.targets[table]!.detail;
  const staged = new Staged(area, table);
  const replaces = onConflict === "replace" || onConflict === "update";
  const about = (rule: Uniqueness, other: string): Omit<Screen, "find"> => ({
    column: rule.fields.length === 1 ? rule.fields[0] : undefined,
    reason:
      rule === identity && onConflict !== "dirty"
        ? undefined
        : `duplicate key: ${other} has the same value in ${rule.name}`,
  });
  const screensFor = (rule: Uniqueness): Screen[] => {
    const supersedes = rule === identity && replaces;
    const mayRepeat = ids === "outer" || rule.fields.join() !== "_id";
    const replaced = replaces ? identity!.fields : undefined;
    return [
      ...(mode === "merge" && !supersedes
        ? [
            {
              ...about(rule, "a document of the collection already"),
              find: (passed: number) => staged.clashes(rule, replaced, passed),
            },
          ]
        : []),
      ...(mayRepeat
        ? [{ ...about(rule, "an earlier row"), find: () => staged.repeats(rule, supersedes ? "$max" : "$min") }]
        : []),
    ];
  };
  // An update's fields are only a part of the document that is validated.
  const validates = validator !== undefined && !(mode === "merge" && onConflict === "update");
  return [
    ...(identity ? screensFor(identity) : []),
    ...(validates
      ? [{ reason: "the document fails the collection's validator", find: () => staged.invalid(validator) }]
      : []),
    ...others.flatMap(screensFor),
  ];
}
