/** The segments over time: a stacked column for each period of a date. */

import { max, sum } from "d3-array";
import { swatchLegend } from "../map/legend";
import { plot, type Scale } from "../shared/axes";
import { segmentColor } from "../shared/colors";
import { choice, field, pictureButtons, select } from "../shared/controls";
import { fill, h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, show } from "../shared/figure";
import { capitalize, count, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { explorable, pairs } from "../shared/tooltip";
import { segmentEntry } from "./layers";
import { segmentTag } from "./pictures";
import { binName } from "./profile";
import type { Column, Segment } from "./report";
import type { Session } from "./session";

const HEIGHT = 210;

function shownSegments({ segments, state }: Session): Segment[] {
  return segments[state.alone] ? [segments[state.alone]] : segments;
}

function chart(session: Session, column: Column, width: number): Drawing {
  const { shares } = session.state;
  const segments = shownSegments(session);
  const totals = session.whole.counts(column).slice(0, -1);
  const heights = totals.map((total, bin) =>
    segments.map((segment) => session.profileOf(segment).counts(column)[bin] / (shares ? total || 1 : 1)),
  );
  const stack = (parts: number[], bin: number, x: Scale, y: Scale) => {
    const step = x(1) - x(0);
    const bar = (part: number, i: number) => {
      const top = y(sum(parts.slice(0, i + 1)));
      const box = { x: x(bin - 0.43), y: top, width: 0.86 * step, height: y(0) - y(part) };
      return part > 0 && svg("rect", { ...box, fill: segmentColor(segments[i].number) });
    };
    const target = svg("rect", {
      x: x(bin - 0.5),
      width: step,
      height: HEIGHT,
      fill: "transparent",
      "data-part": bin,
    });
    return svg("g", { test: "period" }, parts.map(bar), target);
  };
  const period = column.periods?.name ?? "period";
  const top = max(heights, (parts) => sum(parts)) || 1;
  const frame = {
    width,
    height: HEIGHT,
    x: {
      names: column.bins,
      sequence: true,
      title: period === "week" ? "Week, named by its Monday" : capitalize(period),
    },
    y: shares
      ? { domain: [0, Math.min(1, top)], format: percent, title: `Share of the ${period}'s rows` }
      : { domain: [0, top], format: count, whole: true, title: `Rows in each ${period}` },
  };
  const entries = segments.map((segment) => segmentEntry(session, segment));
  return arrange([
    plot(frame, (x, y) => heights.map((parts, bin) => stack(parts, bin, x, y))),
    swatchLegend(entries, width),
  ]);
}

function tooltip(session: Session, column: Column, bin: number) {
  const total = session.whole.counts(column)[bin];
  const line = (segment: Segment): [HTMLElement, string] => {
    const rows = session.profileOf(segment).counts(column)[bin];
    return [segmentTag(session, segment), `${count(rows)} (${percent(rows / total)})`];
  };
  return [h("b", {}, capitalize(binName(column, bin))), pairs(shownSegments(session).map(line))];
}

function controls(session: Session): HTMLElement {
  const element = h("div", { class: "tools" });
  const scales: [boolean, string][] = [
    [false, "Rows"],
    [true, "Shares"],
  ];
  session.watch(["partition", "names"], () => {
    const { alone, shares } = session.state;
    const options = session.segments.map((s): [string, string] => [
      `${s.number}`,
      segmentEntry(session, s).text,
    ]);
    const only = (value: string) => session.set({ alone: Number(value) });
    fill(
      element,
      field("Show", select([["-1", "All segments"], ...options], `${alone}`, only, { test: "time-segment" })),
      choice("Height of the columns", scales, shares, (shares) => session.set({ shares }), "time-scale"),
    );
  });
  return element;
}

export function timeSection(session: Session): Section | null {
  const dates = session.report.columns.filter((column) => column.kind === "date" && column.bins.length > 1);
  if (!dates.length) return null;
  const panel = (column: Column) => {
    const label = `Segments by ${column.label}`;
    const { element, redraw } = responsive((width) => show(chart(session, column, width), label));
    explorable(element, label, (bin) => tooltip(session, column, bin));
    session.watch(["partition", "names", "shares", "alone"], redraw);
    return h("figure", { class: "panel stack" }, h("h3", {}, column.label), element);
  };
  const titled = (column: Column) => arrange([heading(column.label, 900), chart(session, column, 900)]);
  const tools = [controls(session), pictureButtons("time", () => arrange(dates.map(titled), 1, 24))];
  return section(
    { id: "time", link: "Time", title: "Segments over time", tools },
    h("div", { class: "stack" }, dates.map(panel)),
  );
}
