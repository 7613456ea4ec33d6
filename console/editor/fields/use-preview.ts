import { useRef } from "react";
import type { FieldsPreview } from "../../../lib/contracts/inspection.ts";
import type { Options } from "../../forms/schema.ts";
import { useCall, useSettled } from "../../queries.ts";
import { requestFor } from "../step.ts";

export interface Previewing {
  /** The last that came, even while the job has a mistake. */
  preview?: FieldsPreview;
  error: Error | null;
  /** The preview is of an earlier state of the job. */
  isBehind: boolean;
  isLoading: boolean;
}

export function usePreview(document: Options, baseFolder: string, table?: string): Previewing {
  const settled = useSettled(document);
  const { data, error, isFetching } = useCall("fields", { ...requestFor(settled, baseFolder), table });
  const last = useRef(data);
  last.current = data ?? last.current;
  const isLoading = isFetching || settled !== document;
  return { preview: last.current, error, isBehind: !data || settled !== document, isLoading };
}
