/** The patterns of a series of fields in time: their seasons, their years, their spells, and what follows each. */

import { max, range, sum } from "d3-array";
import { inkOn, ramp } from "../shared/colors";
import { button, table } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { downloadCsv } from "../shared/download";
import { percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { type Pattern, type Periods, segmentPatterns, type Timeline, unitPatterns } from "./patterns";
import type { Session } from "./session";
import "./sequence.css";

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** Shares with a row for each pattern, and perhaps one more number for each. */
interface Shares {
  id: string;
  title: string;
  note: string;
  columns: string[];
  rows: number[][];
  extra?: { title: string; values: number[] };
}

function frequencies(patterns: Pattern[], { periods, counts }: Periods, by: "month" | "year"): Shares {
  const places = range(periods.length);
  const own = patterns.map(({ units }) =>
    places.map((at) => sum(units, (unit) => counts[unit * periods.length + at])),
  );
  const totals = places.map((at) => sum(own, (row) => row[at]));
  return {
    id: `by-${by}`,
    title: `Frequency by ${by}`,
    note: `The share of each ${by}'s rows.`,
    columns: Array.from(periods, (period) => (by === "month" ? MONTHS[period - 1] : `${period}`)),
    rows: own.map((row) => row.map((count, at) => count / totals[at])),
  };
}

function transitions(
  session: Session,
  patterns: Pattern[],
  { before, after, pairs, step }: Timeline,
): Shares {
  const patternOf = new Map(patterns.flatMap(({ units }, i) => units.map((unit) => [unit, i])));
  const counts = patterns.map(() => patterns.map(() => 0));
  for (let i = 0; i < pairs.length; i++)
    counts[patternOf.get(before[i]) ?? 0][patternOf.get(after[i]) ?? 0] += pairs[i];
  const sizes = patterns.map(({ units }) => sum(units, (unit) => session.report.hits[unit]));
  return {
    id: "transitions",
    title: "Persistence and transitions",
    note: "How long each lasts on average, and the chance of each at the next step.",
    columns: patterns.map(({ key }) => `to ${key}`),
    rows: counts.map((row) => row.map((count) => count / sum(row))),
    extra: { title: `Lasts, in ${step}`, values: sizes.map((size, i) => size / (size - counts[i][i])) },
  };
}

function panel(patterns: Pattern[], noun: string, { id, title, note, columns, rows, extra }: Shares): Child {
  const color = ramp("gray", 0, 1.2 * (max(rows.flat()) ?? 1));
  const cell = (share: number) =>
    h(
      "span",
      { class: "share", style: { background: color(share), color: inkOn(color(share)) } },
      percent(share),
    );
  const names = patterns.map(({ key, name }) => `${key} ${name}`.trim());
  const head = [noun, ...(extra ? [extra.title] : []), ...columns];
  const line = <T>(i: number, number: (value: number) => T, share: (value: number) => T) => [
    names[i],
    ...(extra ? [number(extra.values[i])] : []),
    ...rows[i].map(share),
  ];
  const rounded = (value: number) => (Number.isFinite(value) ? value.toFixed(1) : "–");
  const exact = (value: number) => (Number.isFinite(value) ? +value.toFixed(6) : null);
  const save = () => downloadCsv(`${id}.csv`, [head, ...rows.map((_, i) => line(i, exact, exact))]);
  const lines = rows.map((_, i) => line<Child>(i, rounded, cell));
  return h(
    "figure",
    { class: "panel stack shares", test: id },
    h("div", { class: "spread" }, h("h3", {}, title), button("CSV", save, { test: `${id}-csv` })),
    h("p", { class: "muted small" }, note),
    table(title, head, lines, range(1, head.length)),
  );
}

export function sequenceSection(session: Session): Section | null {
  const timeline = session.report.fields?.timeline;
  const patternsNow = () => (session.segments.length ? segmentPatterns(session) : unitPatterns(session));
  if (!timeline || !patternsNow().length) return null;
  const body = h("div", { class: "stack" });
  session.watch(["partition", "names"], () => {
    const patterns = patternsNow();
    const periods = (["month", "year"] as const).filter((by) => timeline[by].periods.length > 1);
    const all = [...periods.map((by) => frequencies(patterns, timeline[by], by))];
    if (timeline.pairs.length) all.push(transitions(session, patterns, timeline));
    fill(
      body,
      all.map((shares) => panel(patterns, session.segments.length ? "Segment" : "Unit", shares)),
    );
  });
  return section({ id: "sequence", link: "Sequence", title: "When they occur, and what follows" }, body);
}
