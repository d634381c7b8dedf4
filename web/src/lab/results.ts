/** What `somscape.reports.pages.comparison` writes, and how its figures read. */

import { number } from "../shared/format";
import type { Numbers } from "../shared/payload";

export interface Model {
  model: string;
  mean: number;
  deviation: number | null;
  best: number;
  second: number;
  seconds: number;
  splits: number;
  yardstick: boolean;
  /** The least score, the quartiles and the greatest. */
  box: number[];
  scores: number[];
  /** Counts, true class by predicted class. */
  confusion: Numbers | null;
  /** True and predicted values, in turn. */
  pairs: Numbers | null;
}

export interface Point {
  model: string;
  level: number;
  mean: number;
  deviation: number | null;
}

export interface Results {
  title: string;
  source: string;
  protocol: string;
  target: string;
  classes: string[];
  measures: [string, string];
  rows: number;
  inputs: string[];
  notes: string[];
  /** Best first. */
  models: Model[];
  failures: { model: string; error: string; fits: number }[];
  noise: Point[];
  damage: Point[];
  by: string | null;
  subgroups: { subgroup: string; model: string; shared: number | null; alone: number | null }[];
}

export function score({ classes }: Results, value: number | null): string {
  if (value === null) return "–";
  if (classes.length) return `${(100 * value).toFixed(1)}%`;
  return value < 1000 ? value.toPrecision(3) : number(value);
}

/** A mark on an axis of scores. */
export const tick = ({ classes }: Results, value: number): string =>
  classes.length ? `${number(100 * value)}%` : number(value);
