import { optional, wholeNumber } from "../options.ts";
import { textReading } from "./text.ts";

/** The limits on reading that Parquet and ORC share. */
export const columnarLimits = {
  maxRecordSize: textReading.maxRecordSize,
  maxDepth: optional(wholeNumber(1, 1000), "How deep types may nest. The default is 256."),
};
