import { useMemo, type ReactNode } from "react";
import type { Live } from "../../cli/console/protocol.ts";
import type { SplitReport } from "../../lib/contracts/inspection.ts";
import type { RunReport } from "../../lib/contracts/report.ts";
import { count, duration, isUnderWay, roughly, secondsOf, size } from "../format.ts";
import { Problem } from "../ui/states.tsx";
import { RateChart } from "./rate-chart.tsx";
import { barsOf, ratesOfReadings, ratesOfSplits, secondsLeft } from "./series.ts";
import { Timeline } from "./timeline.tsx";
import { useSplits } from "./use-splits.ts";

/** With fewer, the splits of a run that has ended tell its rates better. */
const ENOUGH_READINGS = 10;
const BYTE_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const NO_SPLITS: SplitReport[] = [];

function Figure({ name, value, tone }: { name: string; value: string; tone?: string }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd className={tone}>{value}</dd>
    </div>
  );
}

export function Overview({ report, live }: { report: RunReport; live: Live | null | undefined }): ReactNode {
  const { runId, status, kind, rowsWritten, rowsDirty, rowsSkipped, filesWritten, filesSkipped, endedAt } = report;
  const isLive = isUnderWay(status);
  const { data, error, dataUpdatedAt } = useSplits(runId, isLive);
  const splits = data?.splits ?? NO_SPLITS;
  const origin = Date.parse(report.startedAt);

  const until = isLive ? dataUpdatedAt : endedAt ? Date.parse(endedAt) : 0;
  const bars = useMemo(() => barsOf(splits, until), [splits, until]);
  // Readings are of one slot, and another process may have resumed the run since.
  const isDriven = isLive && live?.isDriven;
  const coversAll =
    !isLive &&
    live &&
    live.readings.length >= ENOUGH_READINGS &&
    live.readings[0]![0] <= (bars[0]?.end ?? 0) &&
    live.readings.at(-1)![0] >= (bars.at(-1)?.start ?? 0);
  const readings = (isDriven && live.readings.length > 1) || coversAll ? live.readings : undefined;
  const rates = useMemo(() => (readings ? ratesOfReadings(readings) : ratesOfSplits(splits)), [readings, splits]);
  const times = useMemo(() => rates.times.map((time) => (time - origin) / 1000), [rates, origin]);

  const { rowsRead, bytesRead, bytesEstimated, ...progress } = (isDriven && live.progress) || report;
  const { done, total } = progress.splits;
  // An estimate may be too small, and publishing is still to come.
  const share =
    status === "succeeded" || (!isLive && total > 0 && done === total)
      ? 1
      : Math.min(Math.max(bytesRead / bytesEstimated || 0, done / total || 0), 0.99);
  const left = isLive ? secondsLeft(rates, bytesEstimated - bytesRead) : undefined;
  const seconds = secondsOf(report);
  const hasRows = rowsRead > 0 || filesWritten + filesSkipped === 0;
  return (
    <>
      <section className="card stack" aria-label="Progress">
        <dl className="figures">
          {hasRows && <Figure name="Rows read" value={count(rowsRead)} />}
          {hasRows && kind === "load" && (
            <Figure name={isLive ? "Rows committed" : "Rows written"} value={count(rowsWritten)} />
          )}
          {hasRows && (
            <Figure name="Dirty rows" value={count(rowsDirty)} tone={rowsDirty > 0 ? "warning" : undefined} />
          )}
          {rowsSkipped > 0 && <Figure name="Rows skipped" value={count(rowsSkipped)} />}
          {filesWritten > 0 && <Figure name="Files written" value={count(filesWritten)} />}
          {filesSkipped > 0 && <Figure name="Files skipped" value={count(filesSkipped)} />}
          <Figure name="Data read" value={size(bytesRead)} />
          <Figure name="Splits" value={`${count(done)} of ${count(total)}`} />
          {seconds !== undefined && <Figure name="Time" value={duration(seconds)} />}
          {isLive && (
            <Figure
              name="Time left"
              value={left !== undefined ? duration(left) : total > 0 && done === total ? "finishing" : "unknown"}
            />
          )}
        </dl>
        <progress className={status} aria-label="Progress" value={share} />
      </section>
      <Problem error={error} />
      {rates.times.length > 0 && (
        <div className="charts">
          {hasRows && <RateChart title="Rows a second" times={times} rates={rates.rows} format={roughly} />}
          <RateChart title="Bytes a second" times={times} rates={rates.bytes} format={size} steps={BYTE_STEPS} />
        </div>
      )}
      {bars.length > 0 && <Timeline bars={bars} origin={origin} isLive={isLive} />}
    </>
  );
}
