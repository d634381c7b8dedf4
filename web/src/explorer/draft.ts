/** An edited partition, as far as the units' histograms explain it. Rules, intervals and steadiness need Python. */

import { groups, range } from "d3-array";
import { contrast, significance } from "./contrast";
import { Profile } from "./profile";
import type { Column, Findings, Outcome, Partition, Report, Segment } from "./report";

const FACTS_IN_NAME = 2;

function outcome(template: Outcome, column: Column, profile: Profile): Outcome {
  const { level } = template;
  const value =
    level === null ? profile.mean(column) : profile.having(column, level) / profile.filled(column);
  return { ...template, value: Number.isNaN(value) ? null : value, low: null, high: null };
}

function describe(report: Report, whole: Profile, units: number[], template: Segment) {
  const profile = new Profile(report, units);
  const { facts } = contrast(report.columns, profile, whole);
  const named = (name: string) => report.columns.find((column) => column.name === name) as Column;
  const inputs = facts.filter((fact) => named(fact.column).role === "input");
  const totalShare = (name: string) => profile.total(named(name)) / whole.total(named(name));
  const name = inputs.slice(0, FACTS_IN_NAME).map(({ text }) => text);
  return {
    name: name.join(", ") || "Like the rest",
    named: false,
    size: profile.rows,
    share: profile.rows / report.n_rows,
    facts: inputs,
    rule: null,
    steadiness: null,
    significance: report.columns.map((column) => significance(profile.counts(column), whole.counts(column))),
    outcomes: template.outcomes.map((each) =>
      outcome(each, named(each.column).held_out ?? named(each.column), profile),
    ),
    totals: Object.fromEntries(Object.keys(template.totals).map((name) => [name, totalShare(name)])),
    typical: [],
    warnings: [],
  };
}

/** The units of each segment, in the segments' order. */
const members = (segments: ArrayLike<number>): number[][] =>
  groups(range(segments.length), (unit) => segments[unit])
    .sort(([a], [b]) => a - b)
    .map(([, units]) => units);

/** The partition in which unit `u` is in segment `units[u]`. A segment that the report knows stays as it is. */
export function draft(report: Report, whole: Profile, units: number[]): Partition {
  const { partitions, chosen } = report.findings as Findings;
  const base = partitions[chosen];
  const known = new Map(
    [...partitions, base].flatMap(({ units, segments }) =>
      members(units).map((own, number) => [own.join(), segments[number]] as const),
    ),
  );
  const segments = members(units).map((own, number) => ({
    ...(known.get(own.join()) ?? describe(report, whole, own, base.segments[0])),
    number,
  }));
  const { importance } = base;
  return {
    units,
    segments,
    importance,
    natural: false,
    explained: null,
    explained_shuffled: null,
    steadiness: null,
  };
}
