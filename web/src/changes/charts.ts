/** The charts that set the new rows beside the training rows. */

import { extent, sum } from "d3-array";
import { disc } from "../map/labels";
import { swatchLegend } from "../map/legend";
import { plot, type Scale } from "../shared/axes";
import { segmentColor } from "../shared/colors";
import { svg } from "../shared/dom";
import { arrange, type Drawing, place } from "../shared/figure";
import { number, percent } from "../shared/format";
import { BEFORE, type Column, type Estimate, NOW, type Outcome, type Segment } from "./changes";

const KEY = [
  { color: BEFORE, text: "before" },
  { color: NOW, text: "now" },
];

const withKey = (drawing: Drawing) => arrange([swatchLegend(KEY, drawing.width), drawing], 1, 0);
const tick = (share: number) => `${number(100 * share)}%`;
const sharesOf = (counts: number[]) => counts.map((rows) => rows / (sum(counts) || 1));

const segmentAxis = (segments: Segment[]) => ({
  names: segments.map(({ name }) => name),
  badge: (i: number) => disc({ text: String(i), color: segmentColor(i) }),
});

const figures = (width: number, before: string, now: string) =>
  svg(
    "text",
    { x: width, y: 4, "text-anchor": "end", "font-size": 12 },
    `${before} → `,
    svg("tspan", { "font-weight": 600 }, now),
  );

/** Two bars for each name, with their shares at the right. */
function barsAcross(names: { names: string[] }, counts: number[][], width: number): Drawing {
  const [before, now] = counts.map(sharesOf);
  const x = { domain: [0, Math.max(...before, ...now)], format: tick, title: "Share of the rows" };
  const bar = (scale: Scale, share: number, y: number, fill: string) =>
    svg("rect", { x: scale(0), y, width: scale(share) - scale(0), height: 8, fill });
  return withKey(
    plot({ width, x, y: names, right: 96 }, (x, y) =>
      before.map((share, i) =>
        place(0, y(i), [
          bar(x, share, -9, BEFORE),
          bar(x, now[i], 1, NOW),
          figures(width, percent(share), percent(now[i])),
        ]),
      ),
    ),
  );
}

export const sharesChart = (segments: Segment[], width: number): Drawing =>
  barsAcross(
    segmentAxis(segments),
    [segments.map(({ before }) => before), segments.map(({ now }) => now)],
    width,
  );

export function columnChart(column: Column, width: number): Drawing {
  if (!column.sequence) return barsAcross({ names: column.bins }, [column.before, column.now], width);
  const [before, now] = [column.before, column.now].map(sharesOf);
  const y = { domain: [0, Math.max(...before, ...now)], format: tick };
  return withKey(
    plot({ width, height: 130, x: { names: column.bins, sequence: true }, y }, (x, y) => {
      const bar = (bin: number, share: number, part: number, fill: string) => {
        const width = part * (x(1) - x(0));
        return svg("rect", { x: x(bin) - width / 2, y: y(share), width, height: y(0) - y(share), fill });
      };
      return before.map((share, bin) => [bar(bin, share, 0.92, BEFORE), bar(bin, now[bin], 0.45, NOW)]);
    }),
  );
}

export function outcomeChart(outcome: Outcome, segments: Segment[], width: number): Drawing {
  const all = [...outcome.before, ...outcome.now].flatMap(({ value, low, high }) => [value, low, high]);
  const [least = 0, most = 1] = extent(all.filter((value) => value !== null));
  const text = ({ value }: Estimate) =>
    outcome.is_share ? percent(value ?? Number.NaN) : number(value, most - least);
  const x = {
    domain: [least, most > least ? most : least + 1],
    format: outcome.is_share ? tick : undefined,
    title: outcome.title,
  };
  const dot = (scale: Scale, { value, low, high }: Estimate, y: number, color: string) =>
    value !== null && [
      svg("path", {
        d: `M${scale(low ?? value)} ${y}H${scale(high ?? value)}`,
        stroke: color,
        "stroke-width": 2,
      }),
      svg("circle", { cx: scale(value), cy: y, r: 4, fill: color }),
    ];
  return withKey(
    plot({ width, x, y: segmentAxis(segments), right: outcome.is_share ? 96 : 124 }, (x, y) =>
      outcome.before.map((before, i) =>
        place(0, y(i), [
          dot(x, before, -5, BEFORE),
          dot(x, outcome.now[i], 5, NOW),
          figures(width, text(before), text(outcome.now[i])),
        ]),
      ),
    ),
  );
}
