/** Columns that were kept out of training, by segment, with their intervals. */

import { extent } from "d3-array";
import { scaleLinear } from "d3-scale";
import { disc } from "../map/labels";
import { segmentColor } from "../shared/colors";
import { pictureButtons } from "../shared/controls";
import { fill, h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, fitText, heading, place, show } from "../shared/figure";
import { number, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Outcome, Segment } from "./report";
import type { Session } from "./session";

const LINE = 26;

function titleOf({ report }: Session, { column, level }: Outcome): string {
  const label = report.columns.find(({ name }) => name === column)?.label ?? column;
  return level === null ? `Mean ${label}` : `${label}: ${level}`;
}

/** A share, with a decimal where whole percents would hide the differences. */
const share = (value: number | null) =>
  value !== null && value > 0 && value < 0.1 ? `${(100 * value).toFixed(1)}%` : percent(value ?? Number.NaN);

function chart(session: Session, which: number, width: number): Drawing {
  const outcomes = session.segments.map((segment) => segment.outcomes[which]);
  const [{ level, overall }] = outcomes;
  const [low = 0, high = 1] = extent(
    outcomes.flatMap((o) => [o.low, o.value, o.high, overall]),
    (value) => value,
  );
  const format = level === null ? (value: number | null) => number(value, high - low) : share;
  const names = 0.42 * width;
  const x = scaleLinear([level === null ? low : 0, high], [names + 12, width - 62]);
  const height = LINE * outcomes.length;
  const line = (segment: Segment, { value, low, high }: Outcome) => {
    const color = segmentColor(segment.number);
    const ends = { x1: x(low ?? value ?? 0), x2: x(high ?? value ?? 0) };
    return place(0, LINE * (segment.number + 0.5), [
      svg("title", {}, `${session.nameOf(segment)}: ${format(value)} (${format(low)} to ${format(high)})`),
      place(9, 0, disc({ text: String(segment.number), color })),
      svg("text", { x: 24, y: 4 }, fitText(session.nameOf(segment), names - 24, 12)),
      svg("line", { x1: names + 6, x2: width - 56, stroke: "currentColor", opacity: 0.08 }),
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
  const reference = place(x(overall ?? low), 0, [
    svg("line", { y2: height + 2, stroke: "currentColor", "stroke-dasharray": "2 3", opacity: 0.6 }),
    svg(
      "text",
      { y: height + 15, "text-anchor": "middle", "font-size": 11, opacity: 0.7 },
      `all rows ${format(overall)}`,
    ),
  ]);
  const content = svg(
    "g",
    { "font-size": 12 },
    reference,
    session.segments.map((segment, i) => line(segment, outcomes[i])),
  );
  return { width, height: height + 18, content };
}

export function outcomesSection(session: Session): Section | null {
  const outcomes = () => session.segments[0].outcomes;
  if (!outcomes().length) return null;
  const grid = h("div", { class: "outcomes" });
  session.watch(["partition", "names"], () => {
    const panel = (outcome: Outcome, i: number) => {
      const title = titleOf(session, outcome);
      const { element } = responsive((width) => show(chart(session, i, width), title));
      return h("figure", { class: "panel stack", test: "outcome" }, h("h3", {}, title), element);
    };
    fill(grid, outcomes().map(panel));
  });
  const titled = (outcome: Outcome, i: number) =>
    arrange([heading(titleOf(session, outcome), 460), chart(session, i, 460)]);
  const tools = pictureButtons("outcomes", () => arrange(outcomes().map(titled), 2, 32));
  const lead = "These columns played no part in forming the segments. Each line is a 95% interval.";
  return section({ id: "outcomes", link: "Outcomes", title: "Outcomes", lead, tools }, grid);
}
