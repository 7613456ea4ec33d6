import type * as z from "zod/mini";
import { section } from "../options.ts";

export const parquetReading = section({});
export const parquetWriting = section({});

export type ParquetReading = z.output<typeof parquetReading>;
export type ParquetWriting = z.output<typeof parquetWriting>;
