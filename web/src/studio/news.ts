/** What `somscape.studio` writes. */

import type { Tiling } from "../map/tiling";
import type { Numbers } from "../shared/payload";

/** A form as it is filled in. A pair has two texts, and a blank stands for the default. */
export type Typed = Record<string, string | string[]>;

/** The form of a run or of a settings file. */
export interface Form {
  model: string;
  options: Typed;
  is_shape: boolean;
}

/** What the user has said about how to read a file. */
export type Reading = Record<string, string | number>;

/** A file that other reading options might open; and, where known, the values of one, with what each gives. */
export interface Unread {
  name: string;
  message: string;
  reading: Reading;
  option: string | null;
  choices: [string, string][];
}

type Default = string | number | null;

export interface Field {
  name: string;
  label: string;
  hint: string;
  kind: "count" | "number" | "choice" | "text";
  choices: string[];
  /** The names of the two numbers of a pair. */
  parts: string[] | null;
  advanced: boolean;
  default: Default | Default[];
}

export interface Model {
  name: string;
  label: string;
  about: string;
  fields: Field[];
}

/** What never changes while the studio runs. */
export interface Offer {
  models: Model[];
  reading: Field[];
  kinds: string[];
  /** Of SQL. */
  dialects: string[];
  shapes: { name: string; points: Numbers }[];
  tables: { name: string; label: string }[];
  max_upload: number;
  too_large: string;
}

export interface Column {
  name: string;
  kind: string;
  role: string;
  weight: number | null;
  /** Whether it has values that a map can use. */
  usable: boolean;
  missing: number;
  summary: string;
  why: string;
  /** An ordered column's levels, lowest first. */
  order: string[] | null;
}

export interface Data {
  kind: "table" | "documents";
  title: string;
  size: number;
  notes: string[];
  is_sample: boolean;
  reading: Reading;
  /** Of a workbook. */
  sheets: string[];
  /** The columns that steer the segments, and whose total is shared out. */
  target?: string | null;
  total?: string | null;
  /** Whether the user has said anything of the columns. */
  is_changed?: boolean;
  columns: Column[];
  text_columns: string[];
  /** The column whose cells are the documents. */
  text_column: string | null;
  models: string[];
  /** By model, the form that suits this data. */
  presets: Record<string, Typed>;
  /** x, y of a shape's points, with y running up. */
  points: Numbers | null;
}

export interface Curve {
  progress: number[];
  errors: (number | null)[];
  units: number[];
}

export interface Run {
  number: number;
  name: string;
  data: string;
  status: "starting" | "training" | "finishing" | "done" | "stopped" | "loaded" | "failed";
  shown: boolean;
  /** A removed run can be brought back for a while. */
  removed: boolean;
  /** The start of its files' names. */
  stem: string;
  /** Errors can be compared between runs that have the same. */
  space: number;
  /** Unless it was loaded: */
  paused?: boolean;
  options?: string;
  columns?: string;
  command?: string;
  needs_settings?: boolean;
  is_sample?: boolean;
  /** Why it failed, or how it differs from what was asked for. */
  message?: string;
  /** Once it has a model: */
  kind?: "table" | "documents" | "map";
  units?: number;
  groups?: number | null;
  error?: number | null;
  topographic_error?: number;
  seconds?: number;
  curve?: Curve;
  edited?: boolean;
  /** The columns by which new rows can be matched with its own. */
  keys?: string[];
  scored?: { name: string; stem: string; lines: string[] };
}

/** What stays still during a run. Points and places have y running down. */
export interface Scene {
  run: number;
  points: Numbers | null;
  features: number;
  /** Whether frames place only some rows and columns of a large lattice. `u` still has every unit. */
  is_coarse: boolean;
  /** The share of the variance that the plane shows. */
  kept: number;
  lattice: Tiling | null;
}

export interface Frame {
  run: number;
  /** A unit keeps its id for life. */
  ids: Numbers;
  places: Numbers;
  edges: Numbers;
  u: Numbers;
  /** Sammon's places, for a map with no lattice. */
  layout: Numbers | null;
  /** Unless it was loaded: */
  progress?: number;
  step?: number;
  error?: number | null;
  /** Whether the error is that of the recent rows, as they were presented. */
  is_recent?: boolean;
  curve: Curve | null;
}

export interface News {
  data: Data | null;
  runs: Run[] | null;
  scene: Scene | null;
  frame: Frame | null;
}

export const isTraining = ({ status }: Run) => ["starting", "training", "finishing"].includes(status);
export const hasModel = ({ status }: Run) => ["done", "stopped", "loaded"].includes(status);
