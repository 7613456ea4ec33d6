import pMap from "p-map";
import type { Page } from "../../contracts/catalogue.ts";
import type { LogLine, LogsRequest } from "../../contracts/log.ts";
import type { RunRecord } from "../../store/records.ts";
import type { RunState } from "../../store/run-state.ts";
import type { RunStore } from "../../store/run-store.ts";
import { findRun } from "../find-run.ts";
import { pageOf } from "../pages.ts";
import { KINDS, type Kind } from "./kinds.ts";

/** A thousand lines of this length stay under the 6 MB that a Lambda may answer. The report has the whole error. */
const LONGEST_MESSAGE = 1500;

interface Happening {
  name: string;
  time: number;
  kind: Kind;
}

async function happeningsOf(run: RunState): Promise<Happening[]> {
  return (await run.entryTimes()).flatMap(([name, time]) => {
    const kind = KINDS.find((each) => each.name.test(name));
    return kind ? { name, time, kind } : [];
  });
}

/** In milliseconds since the epoch. */
export async function lastProgressOf(run: RunState): Promise<number> {
  return (await happeningsOf(run)).reduce((last, { time, kind }) => (kind.isProgress ? Math.max(last, time) : last), 0);
}

export async function logsPage(store: RunStore, { runId, ...request }: LogsRequest): Promise<Page<LogLine>> {
  const { run } = await findRun(store, runId);
  const record = await run.record.require();
  const lines = (await happeningsOf(run)).map((each) => ({ key: keyOf(each), read: () => lineOf(run, each) }));
  lines.push({ key: "0", read: () => Promise.resolve(firstLine(record)) });
  lines.sort((a, b) => (a.key < b.key ? -1 : 1));

  const { items, next } = pageOf(lines, ({ key }) => key, request);
  const read = await pMap(items, (line) => line.read(), { concurrency: 32 });
  return { items: read.filter((line) => line !== undefined), next };
}

function keyOf({ time, kind, name }: Happening): string {
  return `${time}-${KINDS.indexOf(kind)}-${name}`.replace(/\d+/g, (digits) => digits.padStart(7, "0"));
}

function firstLine({ runId, job, startedAt, key }: RunRecord): LogLine {
  const message = `Accepted a run of ${job.name}${key === undefined ? "" : `, for the key "${key}"`}.`;
  return { time: startedAt, level: "info", runId, message };
}

async function lineOf(run: RunState, { name, time, kind }: Happening): Promise<LogLine | undefined> {
  const { groups = {} } = kind.name.exec(name)!;
  const told = kind.tell((await run.entryNamed(name).require()) as never, groups);
  if (!told) return undefined;
  const { level, split, slot = groups.slot ? Number(groups.slot) : undefined } = told;
  const message = told.message.length > LONGEST_MESSAGE ? `${told.message.slice(0, LONGEST_MESSAGE)}…` : told.message;
  return { time: new Date(time).toISOString(), level, runId: run.runId, slot, split, message };
}
