import type * as z from "zod/mini";
import { section } from "../options.ts";

export const jsonReading = section({});
export const jsonWriting = section({});

export type JsonReading = z.output<typeof jsonReading>;
export type JsonWriting = z.output<typeof jsonWriting>;
