import { optional, section, size, wholeNumber } from "../options.ts";
import { textReading } from "./text.ts";

export const orcReading = section({
  maxRecordSize: textReading.maxRecordSize,
  maxDepth: optional(wholeNumber(1, 1000), "How deep types may nest. The default is 256."),
});

export const orcWriting = section({
  stripeSize: optional(size, "How much of a file a worker holds before it writes. The default is 32MB."),
});
