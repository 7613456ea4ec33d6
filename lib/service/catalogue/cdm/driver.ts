// The options of a CDM job that belong to neither end.
import type { CdmLink } from "./end.ts";
import { bucketLink, folderOf } from "./files.ts";
import type { Settings } from "./settings.ts";

export function jobOptions(settings: Settings, linkNamed: (name: string) => CdmLink): Record<string, unknown> {
  // These divide work among CDM's own threads and clusters.
  settings.pass("numLoaders", "numSplits", "concurrentSubJobs", "submitToCluster", "channelCapacityMb", "groupId");
  const concurrency = settings.number("numExtractors");
  const [megabytes, rows] = [settings.number("byteRate"), settings.number("recordRate")];
  const retries = {
    job: settings.among("retryJobType", { RETRY_TRIPLE: 3 }),
    split: settings.number("splitRetryTime") || undefined,
  };
  return {
    group: settings.text("groupName"),
    schedule: scheduleOf(settings),
    dirty: dirtyOf(settings, linkNamed),
    // CDM's rate is for each extractor.
    throttle: settings.flag("throttling")
      ? {
          megabytesPerSecond: megabytes && megabytes * (concurrency ?? 1),
          rowsPerSecond: rows && rows * (concurrency ?? 1),
        }
      : undefined,
    concurrency,
    retries: (retries.job ?? retries.split) && retries,
  };
}

function scheduleOf(settings: Settings): object | undefined {
  const [unit, count] = [settings.text("cycleType")?.toLowerCase(), settings.text("cycle") ?? 1];
  const at = settings
    .list("runAt", ",")
    ?.map((each) => (/^\s*\d+\s*$/.test(each) ? Number(each) : each.trim().toLowerCase()));
  const [from, before] = [settings.text("startDate"), settings.text("stopDate")];
  if (!settings.flag("isSchedulerJob")) return undefined;
  return { every: `${count} ${unit}s`, at: unit === "minute" || unit === "day" ? undefined : at, from, before };
}

function dirtyOf(settings: Settings, linkNamed: (name: string) => CdmLink): object | undefined {
  const [link, bucket, path] = ["writeToLink", "obsBucket", "dirtyDataDirectory"].map((key) => settings.text(key));
  const perSplit = settings.number("maxErrorRecords") ?? 0;
  if (!settings.flag("recordDirtyData")) return undefined;
  if (link === undefined) return { perSplit };
  return { perSplit, link: bucket ? bucketLink(linkNamed(link), bucket) : linkNamed(link).name, path: folderOf(path) };
}
