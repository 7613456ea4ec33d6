import type { CheckedColumn } from "../../lib/contracts/check.ts";
import type { StartRequest } from "../../lib/service/operations.ts";
import { asText, type Options } from "../forms/schema.ts";

export interface StepProps {
  document: Options;
  /** Undefined takes an option away. */
  change: (options: Options) => void;
  baseFolder: string;
}

export interface FieldsProps extends StepProps {
  /** In a job of many tables, the one whose fields are edited. */
  table?: string;
}

export function requestFor(document: Options, baseFolder: string): StartRequest {
  return { document, defaultName: asText(document.name) || "job", baseFolder, variables: {} };
}

export function risksOf({ narrowings, changes = [] }: Pick<CheckedColumn, "narrowings" | "changes">): string[] {
  return [...(narrowings.length > 0 ? [`Would not fit: ${narrowings.join("; ")}`] : []), ...changes];
}
