/** The error as training goes on, for one run or several. */

import { max } from "d3-array";
import { scaleLinear } from "d3-scale";
import { svg } from "../shared/dom";
import { type Drawing, place } from "../shared/figure";
import { number, percent } from "../shared/format";
import type { Curve } from "./news";
import { BORN } from "./views";

export interface Line {
  curve: Curve;
  color: string;
  faint?: boolean;
}

const LEFT = 38;
const FOOT = 20;

type Scale = (value: number) => number;

function trace({ curve, color, faint }: Line, x: Scale, y: Scale): SVGElement {
  const points = curve.errors.flatMap((error, i) =>
    error === null ? [] : [[x(curve.progress[i]), y(error)]],
  );
  const [cx, cy] = points.at(-1) ?? [];
  const style = { fill: "none", stroke: color, "stroke-width": faint ? 1.2 : 2, "stroke-linejoin": "round" };
  return svg(
    "g",
    { opacity: faint ? 0.5 : 1 },
    svg("polyline", {
      points: points.map((point) => point.map((at) => at.toFixed(1))).join(" "),
      ...style,
      test: "curve",
    }),
    !faint && points.length > 0 && svg("circle", { cx, cy, r: 3, fill: color }),
  );
}

/** A tick on the foot of the chart wherever units were born. */
function births({ progress, units }: Curve, x: Scale, bottom: number): SVGElement {
  const ticks = progress
    .filter((_, i) => units[i] > units[i - 1])
    .map((at) => `M${x(at).toFixed(1)} ${bottom}v-6`);
  return svg("path", { d: ticks.join(""), stroke: BORN, test: "births" });
}

/** With `marked`, that curve's births are shown too. */
export function errorChart(lines: Line[], width: number, height: number, marked?: Curve | null): Drawing {
  const [right, bottom] = [width - 4, height - FOOT];
  const top = max(lines, ({ curve }) => max(curve.errors, (error) => error)) || 1;
  const [x, y] = [scaleLinear([0, 1], [LEFT, right]), scaleLinear([0, top], [bottom, 6]).nice(4)];
  const gridLine = (value: number) =>
    place(0, y(value), [
      svg("line", { x1: LEFT, x2: right, stroke: "currentColor", opacity: value ? 0.1 : 0.3 }),
      svg("text", { x: LEFT - 6, y: 4, "text-anchor": "end", opacity: 0.7 }, number(value)),
    ]);
  const foot = (share: number, anchor: string, text: string) =>
    svg("text", { x: x(share), y: height - 4, "text-anchor": anchor, opacity: 0.7 }, text);
  const content = svg(
    "g",
    { "font-size": 11 },
    y.ticks(4).map(gridLine),
    [foot(0, "start", percent(0)), foot(0.5, "middle", "of training"), foot(1, "end", percent(1))],
    marked && births(marked, x, bottom),
    lines.map((line) => trace(line, x, y)),
  );
  return { width, height, content };
}
