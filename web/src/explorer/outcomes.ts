/** Columns that were kept out of training, by segment, with their intervals. */

import { extent, greatest, least, range } from "d3-array";
import { disc } from "../map/labels";
import { plot, type Scale } from "../shared/axes";
import { segmentColor } from "../shared/colors";
import { pictureButtons, table } from "../shared/controls";
import { type Child, fill, h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, paragraph, place, show, textWidth } from "../shared/figure";
import { count, number, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { segmentTag } from "./pictures";
import { spread } from "./profile";
import type { Column, Outcome, Segment } from "./report";
import type { Session } from "./session";

const LINE = 34;
const FACET = 250;
const GAP = 28;
const ON_A_CARD = 3;

/** A column, and the places of its outcomes in each segment's list: its mean, or the shares of its levels. */
interface Group {
  column: Column;
  facets: number[];
}

function groupsOf(session: Session): Group[] {
  const { outcomes } = session.segments[0];
  return session.report.columns
    .map((column) => ({
      column,
      facets: range(outcomes.length).filter((i) => outcomes[i].column === column.name),
    }))
    .filter(({ column, facets }) => column.kind !== "date" && facets.length)
    .sort((a, b) => Number(!a.column.held_out) - Number(!b.column.held_out));
}

/** A mean; or a share, with a decimal where whole percents would hide the differences. */
function words(column: Column, { level }: Outcome, value: number | null): string {
  if (level === null) return number(value, spread(column));
  return percent(value ?? Number.NaN, value && value < 0.1 ? 1 : 0);
}

/** "120 of 760", or "total 9,100". */
function tally(session: Session, column: Column, segment: Segment, { level }: Outcome): string {
  const profile = session.profileOf(segment);
  const counted = column.held_out ?? column;
  return level === null
    ? `total ${number(profile.total(column))}`
    : `${count(profile.having(counted, level))} of ${count(profile.filled(counted))}`;
}

/** For a card: each column's mean, the rarer of two levels, or the level that is most clearly above its usual share. */
export function outcomeList(session: Session, segment: Segment): Child {
  const item = ({ column, facets }: Group) => {
    const all = facets.map((i) => segment.outcomes[i]);
    const gain = ({ value, overall }: Outcome) => ((value ?? 0) - (overall ?? 0)) / Math.sqrt(overall || 1);
    const outcome = (all.length > 2 ? greatest(all, gain) : least(all, ({ overall }) => overall)) ?? all[0];
    const label = outcome.level === null ? `Mean ${column.label}` : `${column.label} = ${outcome.level}`;
    return line(
      label,
      words(column, outcome, outcome.value),
      `${words(column, outcome, outcome.overall)} overall`,
    );
  };
  const total = ([name, share]: [string, number]) => {
    const label = session.report.columns.find((column) => column.name === name)?.label ?? name;
    return line(`Share of all ${label}`, percent(share), `${percent(segment.share)} of rows`);
  };
  const line = (label: string, value: string, against: string) =>
    h(
      "li",
      { test: "card-outcome" },
      h("span", {}, label),
      " ",
      h("span", {}, h("b", {}, value), ` here, ${against}`),
    );
  const items = [
    ...groupsOf(session).slice(0, ON_A_CARD).map(item),
    ...Object.entries(segment.totals).map(total),
  ];
  return items.length > 0 && h("ul", { class: "card-outcomes" }, items);
}

/** One outcome for every segment: a dot on its interval, and the value in figures. Only the first has the names. */
function facet(session: Session, column: Column, which: number, width: number, height?: number) {
  const { segments } = session;
  const outcomes = segments.map((segment) => segment.outcomes[which]);
  const [{ level, overall }] = outcomes;
  const format = (value: number | null) => words(column, outcomes[0], value);
  const tallies = segments.map((segment, i) => tally(session, column, segment, outcomes[i]));
  const line = ({ value, low, high }: Outcome, i: number, x: Scale) => [
    value !== null && [
      svg("line", {
        x1: x(low ?? value),
        x2: x(high ?? value),
        stroke: segmentColor(i),
        opacity: 0.55,
        "stroke-width": 4,
        "stroke-linecap": "round",
      }),
      svg("circle", { cx: x(value), r: 4.5, fill: segmentColor(i) }),
    ],
    svg(
      "g",
      { "text-anchor": "end" },
      svg(
        "text",
        { x: width, y: -1, "font-size": 12, "font-weight": 600, test: "outcome-value" },
        format(value),
      ),
      svg("text", { x: width, y: 12, "font-size": 11, opacity: 0.75, test: "outcome-tally" }, tallies[i]),
    ),
  ];
  const [low = 0, high = 1] = extent(
    outcomes.flatMap((o) => [o.low, o.value, o.high, overall]),
    (value) => value,
  );
  const badge = (i: number) => disc({ text: String(i), color: segmentColor(i) });
  const frame = {
    width,
    height: height ?? LINE * segments.length,
    right: 14 + Math.max(...tallies.map((text) => textWidth(text, 11))),
    x: {
      domain: [low, high],
      format: level === null ? undefined : (share: number) => `${number(100 * share)}%`,
    },
    y: height ? { names: segments.map(() => "") } : { names: segments.map((s) => session.nameOf(s)), badge },
  };
  let area = { left: 0, height: 0 };
  const chart = plot(frame, (x, y) => {
    area = { left: x.range()[0], height: y.range()[1] };
    const dashed = { stroke: "currentColor", "stroke-dasharray": "2 3", opacity: 0.6 };
    return [
      svg("path", { d: `M${x(overall ?? low)} 0v${area.height}`, ...dashed }),
      outcomes.map((outcome, i) => place(0, y(i), line(outcome, i, x))),
    ];
  });
  const text = `${level ?? "Mean"} (all rows: ${format(overall)})`;
  return { chart, area, title: paragraph(text, width - area.left, { weight: 600 }) };
}

/** Facets side by side, with the segments' names before the first. */
function row(session: Session, column: Column, facets: number[], width: number, each: number): Drawing {
  const firstWidth = width - (facets.length - 1) * (each + GAP);
  const first = facet(session, column, facets[0], firstWidth);
  const all = [
    first,
    ...facets.slice(1).map((which) => facet(session, column, which, each, first.area.height)),
  ];
  const top = Math.max(...all.map(({ title }) => title.height));
  const content = all.map(({ chart, area, title }, i) =>
    place(i && firstWidth + GAP + (i - 1) * (each + GAP), 0, [
      place(area.left, top - title.height, title.content),
      place(0, top, chart.content),
    ]),
  );
  return { width, height: top + first.chart.height, content };
}

function chart(session: Session, { column, facets }: Group, width: number): Drawing {
  const room = width - FACET;
  const most = Math.max(1, Math.floor(room / FACET));
  const across = Math.ceil(facets.length / Math.ceil(facets.length / most));
  const each = room / across - GAP;
  const rows = range(0, facets.length, across).map((first) => {
    const some = facets.slice(first, first + across);
    return row(session, column, some, width - (across - some.length) * (each + GAP), each);
  });
  return arrange(rows, 1, GAP);
}

function figures(session: Session, { column, facets }: Group): HTMLElement {
  const cell = (outcome: Outcome) => {
    const [value, low, high] = [outcome.value, outcome.low, outcome.high].map((v) =>
      words(column, outcome, v),
    );
    return outcome.low === null ? value : [value, h("span", { class: "muted" }, ` (${low} to ${high})`)];
  };
  const head = facets.map((i) => session.segments[0].outcomes[i].level ?? "Mean");
  const lines = session.segments.map((s) => [
    segmentTag(session, s),
    ...facets.map((i) => cell(s.outcomes[i])),
  ]);
  return table(`${column.label} by segment`, ["Segment", ...head], lines, range(1, facets.length + 1));
}

export function outcomesSection(session: Session): Section | null {
  const groups = groupsOf(session);
  if (!groups.length) return null;
  const panel = (group: Group) => {
    const { label } = group.column;
    const { element, redraw } = responsive((width) =>
      show(chart(session, group, width), `${label} by segment`),
    );
    const intervals = h("div");
    session.watch(["partition", "names"], () => {
      redraw();
      fill(intervals, figures(session, group));
    });
    return h(
      "figure",
      { class: group.facets.length > 1 ? "panel stack wide" : "panel stack", test: "outcome" },
      h("h3", {}, label),
      element,
      h("details", { class: "screen-only" }, h("summary", {}, "The intervals in figures"), intervals),
    );
  };
  const titled = (group: Group) =>
    arrange([
      heading(group.column.label, 600),
      chart(session, group, Math.min(1250, 400 + FACET * group.facets.length)),
    ]);
  const tools = pictureButtons("outcomes", () => arrange(groups.map(titled), 1, 24));
  const steering = groups.find(({ column }) => column.held_out)?.column.label;
  const lead = [
    steering
      ? `The segments were steered by ${steering}, so its rates and means come from rows that did not steer.`
      : "These columns played no part in forming the segments.",
    " Each line is a 95% interval.",
  ];
  return section(
    { id: "outcomes", link: "Outcomes", title: "Outcomes", lead, tools },
    h("div", { class: "outcomes" }, groups.map(panel)),
  );
}
