/** The profile of any set of units, made by adding up their histograms. */

import { cumsum, extent, maxIndex, mean, sum } from "d3-array";
import { number, percent } from "../shared/format";
import type { Column, Report } from "./report";

/** A bin's name; the one past the last holds the missing cells. */
export function binName({ bins, periods }: Column, bin: number): string {
  const name = bins[bin] ?? "missing";
  if (bin >= bins.length || !periods) return name;
  return ["week", "decade", "millennium"].includes(periods.name) ? `${periods.name} of ${name}` : name;
}

/** The two ends of a number's bin, or its one value. */
export const binEnds = ({ kind, bins }: Column, bin: number): string[] =>
  kind === "number" ? bins[bin].split(" to ") : [bins[bin]];

export class Profile {
  readonly rows: number;
  private histograms = new Map<Column, number[]>();

  constructor(
    report: Report,
    readonly units: number[],
  ) {
    this.rows = sum(units, (unit) => report.hits[unit]);
  }

  /** Rows in each bin, and then the missing cells. */
  counts(column: Column): number[] {
    const known = this.histograms.get(column);
    if (known) return known;
    const width = column.bins.length + 1;
    const totals = new Array<number>(width).fill(0);
    const { counts } = column;
    for (const unit of counts ? this.units : []) {
      for (let bin = 0; bin < width; bin++) totals[bin] += counts?.[unit * width + bin] ?? 0;
    }
    this.histograms.set(column, totals);
    return totals;
  }

  shares(column: Column): number[] {
    const total = sum(this.counts(column)) || 1;
    return this.counts(column).map((count) => count / total);
  }

  /** The rows that have a value. */
  filled(column: Column): number {
    return sum(this.counts(column).slice(0, -1));
  }

  /** The rows that have the level called `name`. */
  having(column: Column, name: string): number {
    return this.counts(column)[column.bins.indexOf(name)] ?? 0;
  }

  /** The sum of a number over the rows. */
  total(column: Column): number {
    return column.center * this.filled(column) + sum(this.units, (unit) => column.sums?.[unit]);
  }

  /** The mean of a number over the rows; over the units' own values if the report has no histograms. */
  mean(column: Column): number {
    const { sums, plane } = column;
    if (!sums) return mean(this.units, (unit) => plane?.[unit]) ?? Number.NaN;
    return column.center + sum(this.units, (unit) => sums[unit]) / this.filled(column);
  }

  /** "mean 3700", "median 2019-04", or "87% parked vehicle": the level that gains most on `other`, or else the commonest. */
  summary(column: Column, other?: Profile): string {
    if (column.kind === "number") {
      const value = this.mean(column);
      return Number.isNaN(value) ? "no values" : `mean ${number(value, spread(column))}`;
    }
    if (column.kind === "date") {
      const running = cumsum(this.counts(column).slice(0, -1));
      const filled = running.at(-1);
      return filled
        ? `median ${binName(
            column,
            running.findIndex((rows) => 2 * rows >= filled),
          )}`
        : "no values";
    }
    const here = this.shares(column);
    const there = other?.shares(column);
    const gains = here.map((share, bin) => share - (there?.[bin] ?? 0));
    const bin = Math.max(...gains) >= 0.05 ? maxIndex(gains) : maxIndex(here);
    const name = binName(column, bin);
    return `${percent(here[bin])} ${/^\p{L}{2}/u.test(name) ? "" : "are "}${name}`;
  }
}

const spreads = new WeakMap<Column, number>();

/** The range of a number over the units, which says how many digits are worth showing. */
export function spread(column: Column): number {
  if (!spreads.has(column)) {
    const [low = 0, high = 0] = extent(column.plane ?? []);
    spreads.set(column, high - low);
  }
  return spreads.get(column) as number;
}
