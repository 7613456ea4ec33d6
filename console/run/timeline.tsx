import { useEffect, useRef, useState, type KeyboardEvent, type MouseEvent, type ReactNode } from "react";
import { clock, count, several } from "../format.ts";
import { colour, useTheme } from "../theme.ts";
import type { Bar } from "./series.ts";
import { useWidth } from "./use-width.ts";

const TALLEST_LANE = 20;
const MOST_HEIGHT = 160;
const THINNEST_BAR = 2;
/** The rarer outcomes are drawn last, so that one in ten thousand still shows. */
const OUTCOMES: Bar["outcome"][] = ["done", "open", "dirty", "retried"];

function describe(
  { split, table, start, end, outcome, rowsRead, rowsDirty }: Bar,
  origin: number,
  words: string,
): string {
  const what =
    outcome === "done" || outcome === "dirty"
      ? `${several(rowsRead, "row")}${rowsDirty > 0 ? `, ${count(rowsDirty)} dirty` : ""} in ${clock((end - start) / 1000)}`
      : words;
  return `Split ${split + 1} of ${table}, begun at ${clock((start - origin) / 1000)}: ${what}`;
}

/** One bar for each attempt. A canvas, since there may be tens of thousands. `origin` is when the run began. */
export function Timeline({ bars, origin, isLive }: { bars: Bar[]; origin: number; isLive: boolean }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(canvas);
  const theme = useTheme();
  const [pointed, setPointed] = useState(-1);
  const colours = { done: "accent-pale", open: isLive ? "blue" : "edge", dirty: "amber", retried: "red" };
  const words = {
    done: "done",
    open: isLive ? "under way" : "not finished",
    dirty: "with dirty rows",
    retried: "tried again",
  };

  const first = bars[0]?.start ?? origin;
  const last = bars.reduce((most, { end }) => Math.max(most, end), first + 1);
  const lanes = bars.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  const laneHeight = Math.min(TALLEST_LANE, MOST_HEIGHT / lanes);
  const height = Math.ceil(lanes * laneHeight);
  const boxOf = ({ start, end, lane }: Bar): [left: number, top: number, width: number, height: number] => {
    const scale = (width - THINNEST_BAR) / (last - first);
    return [
      (start - first) * scale,
      lane * laneHeight,
      Math.max((end - start) * scale - 1, THINNEST_BAR),
      laneHeight * 0.8,
    ];
  };

  useEffect(() => {
    Object.assign(canvas.current!, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.current!.getContext("2d")!;
    context.scale(devicePixelRatio, devicePixelRatio);
    for (const outcome of OUTCOMES) {
      context.fillStyle = colour(colours[outcome]);
      for (const bar of bars) if (bar.outcome === outcome) context.fillRect(...boxOf(bar));
    }
  }, [bars, width, theme, isLive]);

  const point = ({ nativeEvent: { offsetX, offsetY } }: MouseEvent): void => {
    const lane = Math.floor(offsetY / laneHeight);
    setPointed(bars.findLastIndex((bar) => bar.lane === lane && boxOf(bar)[0] <= offsetX));
  };
  const step = (event: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    let next = pointed + by;
    while (event.shiftKey && bars[next]?.outcome === "done") next += by;
    if (bars[next]) setPointed(next);
  };
  const bar = bars[pointed];
  const [left, top, barWidth, barHeight] = bar ? boxOf(bar) : [];
  return (
    <figure className="card timeline">
      <figcaption className="row wrap">
        <h2 className="grow">Splits</h2>
        {OUTCOMES.map((outcome) => {
          const amount = bars.filter((each) => each.outcome === outcome).length;
          return (
            amount > 0 && (
              <span key={outcome} className="legend">
                <i style={{ background: `var(--${colours[outcome]})` }} /> {count(amount)} {words[outcome]}
              </span>
            )
          );
        })}
      </figcaption>
      <div className="lanes">
        <canvas
          ref={canvas}
          style={{ height }}
          tabIndex={0}
          role="img"
          aria-label="Timeline of splits. The arrows step through it, and with Shift pass over what went well."
          onMouseMove={point}
          onMouseLeave={() => setPointed(-1)}
          onKeyDown={step}
        />
        {bar && <i style={{ left, top, width: barWidth, height: barHeight }} />}
      </div>
      <div className="row muted">
        <span>{clock((first - origin) / 1000)}</span>
        <span className="grow pointed" aria-live="polite">
          {bar && describe(bar, origin, words[bar.outcome])}
        </span>
        <span>{clock((last - origin) / 1000)}</span>
      </div>
    </figure>
  );
}
