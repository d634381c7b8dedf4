/** The error as training goes on, for one run or several. */

import { max } from "d3-array";
import { plot, type Scale } from "../shared/axes";
import { svg } from "../shared/dom";
import type { Drawing } from "../shared/figure";
import { percent } from "../shared/format";
import type { Curve } from "./news";
import { BORN } from "./views";

export interface Line {
  curve: Curve;
  color: string;
  faint?: boolean;
}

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
  const top = max(lines, ({ curve }) => max(curve.errors, (error) => error)) || 1;
  const across = { domain: [0, 1], format: percent, title: "Share of training" };
  return plot({ width, height, x: across, y: { domain: [0, top] } }, (x, y) => [
    marked && births(marked, x, y(0)),
    lines.map((line) => trace(line, x, y)),
  ]);
}
