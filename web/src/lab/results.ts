/** What `somscape.reports.pages.comparison` writes, and how its figures read. */

import { segmentColor } from "../shared/colors";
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
  /** For classes whose probabilities the model gives. The lift is in the top tenth of the rows. */
  auc?: number | null;
  lift?: number | null;
  /** Whether it takes part only to be measured against. */
  reference: boolean;
  /** The least score, the quartiles and the greatest. */
  box: number[];
  scores: number[];
  /** Counts, true class by predicted class. */
  confusion: Numbers | null;
  /** For each class, how many of its rows are in the top 0%, 1%, ... 100% of all. */
  found: Numbers | null;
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
  verdict: string[];
  /** The class whose lift is shown. */
  positive: number | null;
  /** Best first. */
  models: Model[];
  failures: { model: string; error: string; fits: number }[];
  noise: Point[];
  damage: Point[];
  by: string | null;
  subgroups: { subgroup: string; rows: number; model: string; shared: number | null; alone: number | null }[];
}

export function score({ classes }: Results, value: number | null): string {
  if (value === null) return "–";
  if (classes.length) return `${(100 * value).toFixed(1)}%`;
  return value < 1000 ? value.toPrecision(3) : number(value);
}

/** A mark on an axis of scores. */
export const tick = ({ classes }: Results, value: number): string =>
  classes.length ? `${number(100 * value)}%` : number(value);

export const modelColor = ({ models }: Results, name: string): string =>
  segmentColor(models.findIndex(({ model }) => model === name));
