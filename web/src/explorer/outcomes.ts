/** Columns that were kept out of training, by segment, with their intervals. */

import { extent, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import { disc } from "../map/labels";
import { segmentColor } from "../shared/colors";
import { pictureButtons } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, fitText, heading, place, show, textWidth } from "../shared/figure";
import { number, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Outcome, Segment } from "./report";
import type { Session } from "./session";

const [LINE, FACET, GAP] = [26, 200, 28];

/** A share, with a decimal where whole percents would hide the differences. */
const share = (value: number | null) =>
  value !== null && value > 0 && value < 0.1 ? `${(100 * value).toFixed(1)}%` : percent(value ?? Number.NaN);

/** One outcome for every segment: a dot on its interval, and the value in figures. */
function facet(session: Session, which: number, width: number): Drawing {
  const outcomes = session.segments.map((segment) => segment.outcomes[which]);
  const [{ level, overall }] = outcomes;
  const [low = 0, high = 1] = extent(
    outcomes.flatMap((o) => [o.low, o.value, o.high, overall]),
    (value) => value,
  );
  const format = level === null ? (value: number | null) => number(value, high - low) : share;
  const right = width - 14 - Math.max(...outcomes.map(({ value }) => textWidth(format(value), 12, 600)));
  const x = scaleLinear([low, high], [5, right]);
  const bottom = LINE * (outcomes.length + 1);
  const line = ({ value, low, high }: Outcome, segment: number) => {
    const color = segmentColor(segment);
    const ends = { x1: x(low ?? value ?? 0), x2: x(high ?? value ?? 0) };
    return place(0, LINE * (segment + 1.5), [
      svg("title", {}, `${format(value)}, with a 95% interval from ${format(low)} to ${format(high)}`),
      svg("line", { x2: right + 5, stroke: "currentColor", opacity: 0.1 }),
      value !== null &&
        svg("line", { ...ends, stroke: color, opacity: 0.55, "stroke-width": 4, "stroke-linecap": "round" }),
      value !== null && svg("circle", { cx: x(value), r: 4.5, fill: color }),
      svg(
        "text",
        { x: width, y: 4, "text-anchor": "end", "font-weight": 600, test: "outcome-value" },
        format(value),
      ),
    ]);
  };
  const [middle, words] = [x(overall ?? low), `all rows ${format(overall)}`];
  const left = Math.max(0, Math.min(middle - textWidth(words, 11) / 2, width - textWidth(words, 11)));
  const content = [
    svg("text", { y: 16, "font-weight": 600 }, fitText(level ?? "Mean", width, 12, 600)),
    svg("line", {
      x1: middle,
      x2: middle,
      y1: LINE,
      y2: bottom,
      stroke: "currentColor",
      "stroke-dasharray": "2 3",
      opacity: 0.6,
    }),
    svg("text", { x: left, y: bottom + 14, "font-size": 11, opacity: 0.7 }, words),
    outcomes.map(line),
  ];
  return { width, height: bottom + 18, content };
}

/** The facets of one column, in as many rows as it takes, with the segments' names before each row. */
function chart(session: Session, facets: number[], width: number): Drawing {
  const longest = Math.max(...session.segments.map((segment) => textWidth(session.nameOf(segment), 12)));
  const left = Math.min(longest + 24 + GAP, 340, 0.5 * width);
  const name = (segment: Segment) =>
    place(9, LINE * (segment.number + 1.5), [
      disc({ text: String(segment.number), color: segmentColor(segment.number) }),
      svg("text", { x: 15, y: 4 }, fitText(session.nameOf(segment), left - 36, 12)),
    ]);
  const most = Math.max(1, Math.floor((width - left + GAP) / FACET));
  const across = Math.ceil(facets.length / Math.ceil(facets.length / most));
  const rows = range(0, facets.length, across).map((first) => {
    const each = (width - left + GAP) / across - GAP;
    const row = arrange(
      facets.slice(first, first + across).map((which) => facet(session, which, each)),
      across,
      GAP,
    );
    const content = svg("g", { "font-size": 12 }, session.segments.map(name), place(left, 0, row.content));
    return { width, height: row.height, content };
  });
  return arrange(rows);
}

export function outcomesSection(session: Session): Section | null {
  const { outcomes } = session.segments[0];
  const groups = session.report.columns
    .filter(({ kind }) => kind !== "date")
    .map(({ name, label }) => ({
      label,
      facets: range(outcomes.length).filter((i) => outcomes[i].column === name),
    }))
    .filter(({ facets }) => facets.length);
  if (!groups.length) return null;
  const panel = ({ label, facets }: (typeof groups)[number]) => {
    const { element, redraw } = responsive((width) =>
      show(chart(session, facets, width), `${label} by segment`),
    );
    session.watch(["partition", "names"], redraw);
    return h(
      "figure",
      { class: facets.length > 1 ? "panel wide" : "panel", test: "outcome" },
      h("h3", {}, label),
      element,
    );
  };
  const titled = ({ label, facets }: (typeof groups)[number]) =>
    arrange([heading(label, 600), chart(session, facets, Math.min(1100, 400 + FACET * facets.length))]);
  const tools = pictureButtons("outcomes", () => arrange(groups.map(titled), 1, 24));
  const lead = "These columns played no part in forming the segments. Each line is a 95% interval.";
  return section(
    { id: "outcomes", link: "Outcomes", title: "Outcomes", lead, tools },
    h("div", { class: "outcomes" }, groups.map(panel)),
  );
}
