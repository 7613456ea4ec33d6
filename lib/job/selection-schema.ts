// The options that choose among a file store's files.
import * as z from "zod/mini";
import { duration, moment } from "./duration.ts";
import { linkOption } from "./link-schema.ts";
import {
  anyText,
  choice,
  defaulted,
  described,
  flag,
  mustBe,
  optional,
  patterns,
  section,
  template,
} from "./options.ts";

const MOST_PATHS = 1000;

export const startMarkerSchema = section({
  name: described(template, "A file in the source's folder. It is never moved, and each version of it serves one run."),
  wait: defaulted(duration, "0s", "How long a run waits for it, up to `7d`."),
  ifMissing: defaulted(choice(["fail", "skip"]), "fail", "When the wait ends, `skip` succeeds with nothing moved."),
  trigger: optional(flag, "On a stack, its arrival in S3 starts the saved job. See [triggers](triggers.md)."),
});

export const selectionOptions = {
  path: optional(
    z.union(
      [anyText, z.array(template).check(z.minLength(1), z.maxLength(MOST_PATHS))],
      mustBe(`a path, or a list of 1 to ${MOST_PATHS} paths`),
    ),
    "A file, or a folder (ending in `/`) that is read recursively, or a list of them. Relative to the link.",
    "files",
  ),
  list: optional(
    z.union(
      [
        template,
        section({
          link: described(z.optional(linkOption), "Where the list file is. The default is the source's link."),
          path: optional(template, "The list file, relative to that link."),
        }),
      ],
      mustBe("a file's path, or { link, path }"),
    ),
    "A text file that names the files to take, one on each line. See [file selection](file-selection.md).",
    "files",
  ),
  files: optional(
    patterns('["*.csv"]'),
    "Wildcards or `/regexes/` on the names of a folder's files. `!` in front excludes.",
    "files",
  ),
  folders: optional(patterns('["2027-*", "!tmp"]'), "The same, on the names of its sub-folders.", "files"),
  modified: optional(
    section({
      from: optional(moment, "Takes only files that were last changed at or after this time."),
      before: optional(moment, "Takes only files that were last changed before this time."),
    }),
    "A window of modification times, in the job's `timeZone`.",
    "files",
  ),
  startMarker: optional(
    z.union([template, startMarkerSchema], mustBe("a file's name, or { name, wait, ifMissing, trigger }")),
    "A file that says that the others are complete.",
    "files",
  ),
  onlyNew: optional(
    choice([false, true, "versions", "names"]),
    "Leaves out what the job's earlier runs loaded. A file that has changed since is taken again with `versions`, and not with `names`. With `true` it is copied again, but its rows are refused. Kafka and LogHub take `true` or `false`, and by default go on from the last run.",
    "files",
  ),
  snapshot: optional(flag, "Reads an HDFS folder from a snapshot, which is removed afterwards.", "files"),
};
