/** The segments over time: a stacked column for each period of a date. */

import { max, range, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { segmentColor } from "../shared/colors";
import { choice, pictureButtons } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, place, show, textWidth } from "../shared/figure";
import { count, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { hideTooltip, pairs, showTooltip } from "../shared/tooltip";
import { layerFor } from "./layers";
import { segmentTag } from "./pictures";
import type { Column } from "./report";
import type { Session } from "./session";

const [LEFT, TOP, BOTTOM] = [48, 8, 220];

function stack(session: Session, column: Column, bin: number, width: number, y: (rows: number) => number) {
  const rows = session.segments.map((segment) => session.profileOf(segment).counts(column)[bin]);
  const bars = rows.map((value, i) => {
    const [bottom, top] = [y(sum(rows.slice(0, i))), y(sum(rows.slice(0, i + 1)))];
    return (
      value > 0 &&
      svg("rect", {
        x: 0.07 * width,
        y: top,
        width: 0.86 * width,
        height: bottom - top,
        fill: segmentColor(i),
      })
    );
  });
  const onpointermove = (event: PointerEvent) => {
    const lines = pairs(
      session.segments.map((s, i) => [
        segmentTag(session, s),
        `${count(rows[i])} (${percent(rows[i] / sum(rows))})`,
      ]),
    );
    showTooltip(event, h("b", {}, column.bins[bin]), lines);
  };
  const target = svg("rect", { y: TOP, width, height: BOTTOM - TOP, fill: "none", "pointer-events": "all" });
  return svg("g", { test: "period", onpointermove, onpointerleave: hideTooltip }, bars, target);
}

function chart(session: Session, column: Column, shares: boolean, width: number): Drawing {
  const totals = session.whole.counts(column).slice(0, -1);
  const y = scaleLinear([0, shares ? 1 : max(totals) || 1], [BOTTOM, TOP]).nice(4);
  const step = (width - LEFT) / totals.length;
  const gridline = (value: number) =>
    place(LEFT, y(value), [
      svg("line", { x2: width - LEFT, stroke: "currentColor", opacity: 0.18 }),
      svg("text", { x: -8, y: 4, "text-anchor": "end" }, shares ? percent(value) : count(value)),
    ]);
  const room = (max(column.bins, (bin) => textWidth(bin, 11)) ?? 0) + 18;
  const every = [1, 2, 3, 4, 6, 12].find((n) => n * step >= room) ?? Math.ceil(room / step);
  const periods = range(0, totals.length, every)
    .filter((bin) => (totals.length - bin - 0.5) * step > room / 2 - 12)
    .map((bin) =>
      svg(
        "text",
        { x: LEFT + (bin + 0.5) * step, y: BOTTOM + 16, "text-anchor": "middle" },
        column.bins[bin],
      ),
    );
  const stacks = totals.map((total, bin) =>
    place(
      LEFT + bin * step,
      0,
      stack(session, column, bin, step, (rows) => y(shares ? rows / total : rows)),
    ),
  );
  const ticks = y.ticks(4).filter((value) => shares || Number.isInteger(value));
  const axes = svg("g", { "font-size": 11, opacity: 0.7 }, ticks.map(gridline), periods);
  return arrange([
    { width, height: BOTTOM + 22, content: [axes, stacks] },
    layerFor(session, "segments").legend(width),
  ]);
}

export function timeSection(session: Session): Section | null {
  const dates = session.report.columns.filter((column) => column.kind === "date" && column.bins.length > 1);
  if (!dates.length) return null;
  let shares = false;
  const charts = dates.map((column) =>
    responsive((width) => show(chart(session, column, shares, width), `Segments by ${column.label}`)),
  );
  const redraw = () => {
    for (const { redraw } of charts) redraw();
  };
  session.watch(["partition", "names"], redraw);
  const setShares = (value: boolean) => {
    shares = value;
    redraw();
  };
  const titled = (column: Column) =>
    arrange([heading(column.label, 900), chart(session, column, shares, 900)]);
  const tools = [
    choice(
      "Height of the columns",
      [
        [false, "Rows"],
        [true, "Shares"],
      ],
      shares,
      setShares,
      "time-scale",
    ),
    pictureButtons("time", () => arrange(dates.map(titled), 1, 24)),
  ];
  const panels = dates.map((column, i) =>
    h("figure", { class: "panel stack" }, h("h3", {}, column.label), charts[i].element),
  );
  return section(
    { id: "time", link: "Time", title: "Segments over time", tools },
    h("div", { class: "stack" }, panels),
  );
}
