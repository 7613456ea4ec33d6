import type * as z from "zod/mini";
import { section } from "../options.ts";

export const orcReading = section({});
export const orcWriting = section({});

export type OrcReading = z.output<typeof orcReading>;
export type OrcWriting = z.output<typeof orcWriting>;
