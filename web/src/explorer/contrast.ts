/** What sets a region apart. Python does the same for segments, and a test holds the two together. */

import { cumsum, greatest, maxIndex, range, sum } from "d3-array";
import { binEnds, binName, type Profile } from "./profile";
import type { Column, Fact } from "./report";

/** By this much a fact must be commoner in the region than in the other rows, and by this many standard errors. */
const LEAST_DIFFERENCE = 0.1;
const LEAST_ERRORS = 3;
/** What a range with two ends must add to the difference to be preferred to one with a single end. */
const PENALTY = 0.06;

/** From 0 to 100: the total variation distance between a histogram and the rest's, less what chance gives. */
export function significance(here: number[], all: number[]): number {
  const size = sum(here);
  const total = sum(all);
  const rest = total - size;
  if (!size || !rest) return 0;
  const distance = sum(here, (rows, bin) => Math.abs(rows / size - (all[bin] - rows) / rest)) / 2;
  const noise = sum(all, (rows) => Math.sqrt(((rows / total) * (1 - rows / total)) / (2 * Math.PI)));
  const chance = noise * Math.sqrt(1 / size + 1 / rest);
  return (100 * Math.max(distance - chance, 0)) / Math.max(1 - chance, 1e-9);
}

/** A bin holds whole periods, so a range is told by its first and last days, not by its bins' names. */
function periodText({ firsts, lasts }: NonNullable<Column["periods"]>, first: number, last: number): string {
  if (first === 0) return `is up to ${lasts[last]}`;
  if (last === firsts.length - 1) return `is ${firsts[first]} or later`;
  return firsts[first] === lasts[last] ? `= ${firsts[first]}` : `is ${firsts[first]} to ${lasts[last]}`;
}

function rangeText(column: Column, first: number, last: number): string {
  if (column.periods) return periodText(column.periods, first, last);
  const low = binEnds(column, first)[0];
  const high = binEnds(column, last).at(-1);
  if (low === high) return `= ${low}`;
  if (last === column.bins.length - 1) return `is ${low} or more`;
  const isOpen = high === binEnds(column, last + 1)[0];
  if (first > 0) return `is ${low} to ${isOpen ? "under " : ""}${high}`;
  return `is ${isOpen ? "under" : "up to"} ${high}`;
}

/** The level, or the range of bins, whose share here is furthest above its share overall. */
function bestFact(column: Column, here: number[], all: number[]): Fact {
  const missing = column.bins.length;
  const single = (bin: number) => {
    const text = `${column.label} ${bin === missing ? "is" : "="} ${binName(column, bin)}`;
    return { column: column.name, text, here: here[bin], overall: all[bin] };
  };
  if (column.kind === "category") return single(maxIndex(here, (share, bin) => share - all[bin]));
  const inside = cumsum([0, ...here]);
  const overall = cumsum([0, ...all]);
  const gain = ([first, last]: number[]) => {
    const cost = first > 0 && last < missing - 1 ? PENALTY : 0;
    return inside[last + 1] - inside[first] - (overall[last + 1] - overall[first]) - cost;
  };
  const ranges = range(missing).flatMap((first) => range(first, missing).map((last) => [first, last]));
  const [first, last] = greatest(ranges, gain) ?? [0, 0];
  if (!missing || here[missing] - all[missing] > gain([first, last])) return single(missing);
  const text = `${column.label} ${first === 0 && last === missing - 1 ? "is filled" : rangeText(column, first, last)}`;
  return {
    column: column.name,
    text,
    here: inside[last + 1] - inside[first],
    overall: overall[last + 1] - overall[first],
  };
}

/** A region's facts, the most telling first; and the columns by significance. */
export function contrast(columns: Column[], region: Profile, whole: Profile) {
  const counted = columns.filter((column) => column.counts);
  const rest = Math.max(1 - region.rows / whole.rows, 1e-9);
  const difference = ({ here, overall }: Fact) => here - overall;
  const isTelling = (fact: Fact) => {
    const error = Math.sqrt((fact.overall * (1 - fact.overall) * rest) / region.rows);
    return difference(fact) >= Math.max(0.01, LEAST_DIFFERENCE * rest, LEAST_ERRORS * error);
  };
  return {
    facts: counted
      .map((column) => bestFact(column, region.shares(column), whole.shares(column)))
      .filter(isTelling)
      .sort((a, b) => difference(b) - difference(a)),
    columns: counted
      .map((column) => ({ column, significance: significance(region.counts(column), whole.counts(column)) }))
      .sort((a, b) => b.significance - a.significance),
  };
}
