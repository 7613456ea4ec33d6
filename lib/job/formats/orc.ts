import { optional, section, size } from "../options.ts";
import { columnarLimits } from "./columnar.ts";

export const orcReading = section(columnarLimits);

export const orcWriting = section({
  stripeSize: optional(size, "How much of a file a worker holds before it writes. The default is 32MB."),
});
