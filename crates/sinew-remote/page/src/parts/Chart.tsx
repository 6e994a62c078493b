import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { theme } from "../commands";

export interface Series {
  label: string;
  /** The name of a CSS variable. */
  colour: string;
  values: (number | null)[];
}

interface Props {
  label: string;
  frames: number[];
  series: Series[];
  height: number;
  /** Each series lies on top of those before it. */
  isStacked?: boolean;
  format?: (value: number) => string;
  /** The frame to draw a line at. */
  mark?: number;
  onPick?: (frame: number) => void;
}

const colour = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const plain = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 7 });
const brief = (value: number) =>
  value.toLocaleString("en-US", {
    maximumSignificantDigits: 5,
    notation: Math.abs(value) < 1e5 ? "standard" : "compact",
  });
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));

/** Running sums, the highest first, so that each area is painted over the one above it. */
function stacked(series: Series[]): (number | null)[][] {
  let sums: number[] = [];
  return series
    .map(({ values }) => (sums = values.map((value, at) => (value ?? 0) + (sums[at] ?? 0))))
    .reverse();
}

function options(
  props: () => Props,
  width: number,
  onHover: (at: number | undefined) => void,
): uPlot.Options {
  const { series, height, isStacked, format = brief } = props();
  const axis = {
    stroke: colour("--faint"),
    font: "11px system-ui, sans-serif",
    ticks: { show: false },
    grid: { stroke: colour("--line"), width: 1 },
  };
  const drawMark = (plot: uPlot) => {
    const { mark } = props();
    if (mark === undefined) return;
    plot.ctx.fillStyle = colour("--warn");
    plot.ctx.fillRect(plot.valToPos(mark, "x", true) - 1, plot.bbox.top, 2, plot.bbox.height);
  };
  return {
    width,
    height,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, range: (_, min, max) => [min - 0.5, max + 0.5] },
      y: isStacked ? { range: (_, __, max) => [0, max * 1.1 || 1] } : {},
    },
    axes: [
      {
        ...axis,
        size: 26,
        incrs: WHOLE_STEPS,
        grid: { show: false },
        values: (_, ticks) => ticks.map(String),
      },
      { ...axis, size: 58, values: (_, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      ...(isStacked ? series.toReversed() : series).map((each) => ({
        stroke: colour(each.colour),
        fill: isStacked ? colour(each.colour) : colour("--accent-wash"),
        width: isStacked ? 0 : 1.5,
        points: { show: false },
        paths: isStacked ? uPlot.paths.bars?.({ size: [1, Infinity] }) : uPlot.paths.stepped?.({ align: 1 }),
      })),
    ],
    hooks: { draw: [drawMark], setCursor: [(plot) => onHover(plot.cursor.idx ?? undefined)] },
  };
}

export function Chart(props: Props) {
  const { frames, series, isStacked, format = plain } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const [hovered, setHovered] = useState<number>();
  const shape = [theme.value, ...series.map((each) => each.colour)].join();

  useLayoutEffect(() => {
    const element = box.current;
    if (!element || !shape) return;
    const made = new uPlot(
      options(() => latest.current, element.clientWidth, setHovered),
      [[]],
      element,
    );
    made.over.addEventListener("click", () => {
      const frame = latest.current.frames[made.cursor.idx ?? -1];
      if (frame !== undefined) latest.current.onPick?.(frame);
    });
    const resizes = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: made.height }),
    );
    resizes.observe(element);
    plot.current = made;
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, [shape]);
  useLayoutEffect(() =>
    plot.current?.setData([frames, ...(isStacked ? stacked(series) : series.map((each) => each.values))]),
  );

  const at = hovered ?? (props.mark === undefined ? frames.length - 1 : frames.indexOf(props.mark));
  return (
    <figure class="chart" aria-label={props.label}>
      <div ref={box} />
      <figcaption>
        <span class="faint">{frames[at] !== undefined && `frame ${frames[at]}`}</span>
        {series.map(({ label, colour, values }) => (
          <span key={label}>
            <i class="swatch" style={{ background: `var(${colour})` }} />
            {label} <b>{typeof values[at] === "number" ? format(values[at]) : "–"}</b>
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
