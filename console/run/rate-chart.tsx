import { useEffect, useRef, useState, type ReactNode } from "react";
import uPlot from "uplot";
import { clock } from "../format.ts";
import { colour, useTheme } from "../theme.ts";
import { useWidth } from "./use-width.ts";

const HEIGHT = 130;
const TIME_STEPS = [
  0.001, 0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400, 604_800,
];

interface Props {
  title: string;
  /** In seconds since the run began. */
  times: number[];
  rates: number[];
  format: (rate: number) => string;
  /** The steps that the scale may have, where not decimal ones. */
  steps?: number[];
}

function meanOf(times: number[], rates: number[]): number {
  const area = times.slice(1).reduce((sum, time, index) => sum + rates[index]! * (time - times[index]!), 0);
  return area / (times.at(-1)! - times[0]!);
}

export function RateChart({ title, times, rates, format, steps }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const theme = useTheme();
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, setPointed] = useState<number | null>();
  useEffect(() => {
    if (width === 0) return;
    const axis = { stroke: colour("muted"), font: `11px ${colour("sans")}`, ticks: { show: false } };
    const line = {
      stroke: colour("accent"),
      fill: colour("accent-soft"),
      width: 1.5,
      points: { show: false },
      paths: uPlot.paths.stepped!({ align: 1 }),
    };
    const made = new uPlot(
      {
        width,
        height: HEIGHT,
        padding: [8, 16, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: false } },
        scales: { x: { time: false }, y: { range: (_, __, most) => [0, most * 1.1 || 1] } },
        axes: [
          {
            ...axis,
            size: 24,
            space: 70,
            incrs: TIME_STEPS,
            grid: { show: false },
            values: (_, ticks) => ticks.map(clock),
          },
          {
            ...axis,
            size: 66,
            incrs: steps,
            grid: { stroke: colour("line"), width: 1 },
            values: (_, ticks) => ticks.map(format),
          },
        ],
        series: [{}, line],
        hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx)] },
      },
      [[], []],
      box.current!,
    );
    setPlot(made);
    return () => made.destroy();
  }, [width, theme, format, steps]);
  useEffect(() => plot?.setData([times, rates]), [plot, times, rates]);

  const at = pointed ?? -1;
  const [rate, when] = at in rates ? [rates[at]!, `at ${clock(times[at]!)}`] : [meanOf(times, rates), "on average"];
  return (
    <figure className="card">
      <figcaption className="row">
        <h2 className="grow">{title}</h2>
        {rates.length > 0 && (
          <span>
            <strong>{format(rate)}</strong> <span className="muted">{when}</span>
          </span>
        )}
      </figcaption>
      <div ref={box} className="chart" style={{ height: HEIGHT }} />
    </figure>
  );
}
