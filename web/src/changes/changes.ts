/** What `somscape.reports.pages.changes` writes. Every pair of figures is `before`, then `now`. */

import type { Tiling } from "../map/tiling";
import { badge } from "../shared/controls";
import { h } from "../shared/dom";
import type { Numbers } from "../shared/payload";

export interface Segment {
  number: number;
  name: string;
  before: number;
  now: number;
}

export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

export interface Outcome {
  title: string;
  is_share: boolean;
  /** By segment. */
  before: Estimate[];
  now: Estimate[];
}

export interface Column {
  label: string;
  summary: string;
  shift: number;
  has_drifted: boolean;
  /** Whether the bins have an order. */
  sequence: boolean;
  bins: string[];
  before: number[];
  now: number[];
}

export interface Changes {
  title: string;
  /** The two tables' names. */
  before: string;
  now: string;
  headlines: string[];
  notes: string[];
  segments: Segment[];
  outcomes: Outcome[];
  columns: Column[];
  n_columns: number;
  map: { tiling: Tiling; units: Numbers; anchors: number[]; before: Numbers; now: Numbers; growth: Numbers };
  /** Rows by earlier and present segment. The last line has the arrivals, and the last column the leavers. */
  moves: { key: string; counts: number[][] } | null;
}

export const BEFORE = "#9aa1ad";
export const NOW = "#2b7bba";

export const tag = ({ number, name }: Segment) =>
  h("span", { class: "tag" }, badge(number), h("span", {}, name));
