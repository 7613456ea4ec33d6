import type { PageRequest } from "./catalogue.ts";

export interface Remark {
  level: "info" | "warn" | "error";
  message: string;
  split?: number;
}

export interface LogLine extends Remark {
  /** An ISO time, by the run store's clock. S3's counts whole seconds. */
  time: string;
  runId: string;
  slot?: number;
}

export interface LogsRequest extends PageRequest {
  runId: string;
}
