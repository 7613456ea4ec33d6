import type { CommitMode } from "../../contracts/file-store.ts";

/** Whether a mode forbids a write where this version, or no file, is. */
export function forbids(mode: CommitMode, version: string | undefined): boolean {
  if (mode === "replace") return false;
  return version !== (mode === "if-absent" ? undefined : mode.replacing);
}
