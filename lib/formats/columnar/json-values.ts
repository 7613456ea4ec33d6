// Nested values are read as JSON text. A format puts them together from these pieces.
import { Batcher } from "./batcher.ts";
import type { Shape, Vector } from "./vector.ts";

/**
 * Makes the JSON of each value of a vector; undefined for one that has no canonical text, whose row must be rejected.
 * Numbers keep every digit. NaN, the infinities and all that JSON has no type for are strings of their canonical text.
 */
export function jsonSpeller(shape: Shape): (vector: Vector) => (string | undefined)[] {
  const batcher = new Batcher([shape]);
  const isBare = ["boolean", "integer", "decimal", "float"].includes(shape.kind);
  return (vector) => {
    const { batch, badCells } = batcher.batch(vector.count, [{ ...vector, present: undefined }]);
    const values = Array.from({ length: vector.count }, (_, value): string | undefined => {
      const text = batch.bytes.toString("utf8", batch.starts[value], batch.ends[value]);
      return isBare && !/^(NaN|-?Infinity)$/.test(text) ? text : JSON.stringify(text);
    });
    for (const { row } of badCells) values[row] = undefined;
    return values;
  };
}

/** A map is an object, so a key that is no string becomes the string of its JSON. */
export function jsonKey(json: string): string {
  return json.startsWith('"') ? json : JSON.stringify(json);
}
