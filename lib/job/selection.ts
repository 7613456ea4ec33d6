import type { Link } from "./job.ts";

export interface StartMarker {
  /** From the store's root. */
  path: string;
  waitSeconds: number;
  ifMissing: "fail" | "skip";
  /** Its arrival starts the job. */
  trigger?: boolean;
}

/** Which files a source takes. */
export interface SelectionOptions {
  /** The one file, or a folder that holds every file that is taken. */
  path?: string;
  /** Where the job names several files or folders: sorted, and none inside another. */
  paths?: string[];
  /** A file whose lines name the files. */
  list?: { link: Link; path: string };
  /** Wildcards and regexes. */
  files?: string[];
  folders?: string[];
  /** In milliseconds since the epoch. */
  modified?: { from?: number; before?: number };
  startMarker?: StartMarker;
  /** What tells a new file. `unchanged` goes by names, and refuses a file that has changed since it was loaded. */
  onlyNew?: "versions" | "names" | "unchanged";
  snapshot?: boolean;
}
