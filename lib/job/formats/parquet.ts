import { flag, optional, section, size } from "../options.ts";
import { columnarLimits } from "./columnar.ts";

export const parquetReading = section({
  binaryAsText: optional(
    flag,
    "Reads byte strings of no declared type as text, which is how Impala and old Hive wrote it.",
  ),
  ...columnarLimits,
});

export const parquetWriting = section({
  rowGroupSize: optional(size, "How much of a file a worker holds before it writes. The default is 32MB."),
});
