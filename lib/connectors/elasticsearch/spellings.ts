// Where a document's text differs from canonical text: times are in ISO 8601, and bytes in Base64.
import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { Column, LogicalType } from "../../contracts/schema.ts";
import { BatchEdits } from "../../rows/batch-edits.ts";

type Respell = (text: string) => string;

const SPELLINGS: Partial<Record<LogicalType["kind"], Record<"written" | "canonical", Respell>>> = {
  timestamp: { written: (text) => text.replace(" ", "T"), canonical: (text) => text.replace("T", " ") },
  instant: {
    written: (text) => text.replace(" ", "T").replace(/\+00$/, "Z"),
    canonical: (text) => text.replace("T", " ").replace(/Z$/, "+00"),
  },
  binary: {
    written: (text) => Buffer.from(text.slice(2), "hex").toString("base64"),
    canonical: (text) => `\\x${Buffer.from(text, "base64").toString("hex")}`,
  },
};

export function respelt(batch: Batch, columns: Column[], into: "written" | "canonical"): Batch {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const edits = new BatchEdits(batch);
  for (const [place, { type }] of columns.entries()) {
    const respell = SPELLINGS[type.kind]?.[into];
    for (let cell = place; respell && cell < rowCount * columnCount; cell += columnCount) {
      if (starts[cell] !== NULL_CELL) edits.replace(cell, respell(bytes.toString("latin1", starts[cell], ends[cell])));
    }
  }
  return edits.finish().batch;
}
