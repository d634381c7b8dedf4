/** The heat map of each population's median in each marker. */

import { extent, range, sum } from "d3-array";
import { disc } from "../map/labels";
import { rampLegend } from "../map/legend";
import { plot, type Scale } from "../shared/axes";
import { inkOn, ramp, segmentColor } from "../shared/colors";
import { pictureButtons } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, show } from "../shared/figure";
import { percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Column } from "./report";
import type { Session } from "./session";

const LINE = 30;
/** The narrowest cell that holds a figure, and the room for the populations' names. */
const CELL = 36;
const NAMES = 260;

/** Interpolated within its bin, as in `somscape.segments.explain.markers`. */
function median(counts: number[], edges: number[]): number {
  let left = sum(counts) / 2;
  for (const [bin, rows] of counts.entries()) {
    if (rows > 0 && rows >= left) return edges[bin] + ((edges[bin + 1] - edges[bin]) * left) / rows;
    left -= rows;
  }
  return Number.NaN;
}

/** For each population, a marker's median and its share of positive cells. */
function figures(session: Session, column: Column) {
  const { edges = [], gate = 0 } = column.marker ?? {};
  return session.segments.map((segment) => {
    const counts = session.profileOf(segment).counts(column).slice(0, -1);
    const positive = sum(counts, (rows, bin) => (edges[bin] >= gate ? rows : 0));
    return { median: median(counts, edges), positive: positive / sum(counts) };
  });
}

function chart(session: Session, markers: Column[], width: number): Drawing {
  const { segments } = session;
  const { scale } = session.state;
  const all = new Map(markers.map((column) => [column, figures(session, column)]));
  const [low = 0, high = 1] = extent([...all.values()].flat(), (each) => each.median);
  const color = ramp(scale, low, high);
  const cell = (column: Column, segment: number, x: number, y: number, size: number[]) => {
    const { median, positive } = all.get(column)?.[segment] ?? { median: 0, positive: 0 };
    const shown = Number.isNaN(median) ? "–" : (Math.round(10 * median) / 10 + 0).toFixed(1);
    const box = { x: x - size[0] / 2, y: y - size[1] / 2, width: size[0] - 1, height: size[1] - 1 };
    const text = { x, y: y + 4, "text-anchor": "middle", "font-size": 11, fill: inkOn(color(median)) };
    return svg(
      "g",
      { test: "marker-median" },
      svg("title", {}, `${column.label}: median ${shown}, ${percent(positive)} of the cells positive`),
      svg("rect", { ...box, fill: color(median) }),
      svg("text", { ...text, "font-weight": positive >= 0.5 ? 700 : 400 }, shown),
    );
  };
  const block = (some: Column[]) => {
    const frame = {
      width: Math.min(width, NAMES + 2.5 * CELL * some.length),
      height: LINE * segments.length,
      x: { names: some.map((column) => column.label) },
      y: {
        names: segments.map((segment) => session.nameOf(segment)),
        badge: (i: number) => disc({ text: String(i), color: segmentColor(i) }),
      },
    };
    const size = (x: Scale, y: Scale) => [x(1) - x(0), y(1) - y(0)];
    return plot(frame, (x, y) =>
      some.map((column, i) => range(segments.length).map((s) => cell(column, s, x(i), y(s), size(x, y)))),
    );
  };
  const most = Math.max(4, Math.floor((width - Math.min(NAMES, 0.45 * width)) / CELL));
  const across = Math.ceil(markers.length / Math.ceil(markers.length / most));
  const blocks = range(0, markers.length, across).map((first) => block(markers.slice(first, first + across)));
  const legend = rampLegend({ scale, low, high, format: (value) => value.toFixed(1) }, Math.min(width, 240));
  return arrange([...blocks, legend], 1, 12);
}

export function markersSection(session: Session): Section | null {
  const markers = session.report.columns.filter((column) => column.marker);
  if (!markers.length) return null;
  const title = "Marker medians";
  const { element, redraw } = responsive((width) => show(chart(session, markers, width), title));
  session.watch(["partition", "names", "scale"], redraw);
  const tools = pictureButtons("markers", () => chart(session, markers, NAMES + 60 * markers.length));
  const lead = "Each population's median on the arcsinh scale, in bold where most of its cells are positive.";
  return section(
    { id: "markers", link: "Markers", title, lead, tools },
    h("figure", { class: "panel stack" }, element),
  );
}
