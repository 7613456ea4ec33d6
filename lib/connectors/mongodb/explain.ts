import type { Explanation } from "../../contracts/check.ts";
import type { Job } from "../../job/job.ts";
import { conflictWords } from "../documents/load-modes.ts";
import type { Form } from "./bson/values.ts";
import type { MongoTarget } from "./design.ts";

const LIMITS: Partial<Record<Form, string[]>> = {
  decimal: ["A Decimal128 holds 34 digits."],
  date: ["A BSON date holds no infinity and no zero date."],
  objectId: ["An ObjectId is 24 hexadecimal digits."],
};

const ACTIONS = {
  create: "creates the collection",
  swap: "puts a new collection in the place of the old one",
  merge: "writes into the collection",
};

export function explainLoad(job: Job, targets: MongoTarget[]): Explanation {
  const renames = targets.some(({ detail }) => detail.mode !== "merge");
  const merges = targets.some(({ detail }) => detail.mode === "merge");
  const message =
    "Only a run shows whether this user may create, rename and drop collections, as the role readWrite does.";
  return {
    findings: [{ status: "unproven", about: "destination", message }],
    statements: [],
    atomicity: [
      "Documents are staged in a collection of the run's own. A run that fails or stops before it publishes changes nothing, and a retry doubles nothing.",
      ...(renames ? ["A new or cleared collection is published by one rename, so it shows whole or not at all."] : []),
      ...(merges
        ? [
            "Publishing into a collection that exists is not atomic: its documents show a few thousand at a time. Once begun, it rolls forward.",
          ]
        : []),
      ...(targets.length > 1 ? ["Collections are published one after another."] : []),
      ...(targets.some(({ detail }) => detail.identity) ? [conflictWords(job)] : []),
    ],
    targets: targets.map(({ columns, detail: { mode, layout, identity } }) => {
      const id = layout.id.map((place) => columns[place]!.name).join(", ") || "a new ObjectId";
      const matched = identity && identity.name !== "_id" ? `, and rows are matched by ${identity.name}` : "";
      return {
        action: `${ACTIONS[mode]}; _id is ${id}${matched}`,
        limits: layout.forms.map((form) => LIMITS[form] ?? []),
      };
    }),
  };
}
