import type { StartRequest } from "../../lib/service/operations.ts";
import { asText, type Options } from "../forms/schema.ts";

export interface StepProps {
  document: Options;
  /** Undefined takes an option away. */
  change: (options: Options) => void;
  baseFolder: string;
}

export function requestFor(document: Options, baseFolder: string): StartRequest {
  return { document, defaultName: asText(document.name) || "job", baseFolder, variables: {} };
}
