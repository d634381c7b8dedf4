/** The payload of `somscape.explorer.payload`. Records of `somscape.segments.findings` keep their fields. */

import type { Glyphs } from "../map/glyphs";
import type { Tiling } from "../map/tiling";
import type { Numbers } from "../shared/payload";
import type { Fields } from "./patterns";

export interface Column {
  name: string;
  label: string;
  kind: "number" | "category" | "ordered" | "date";
  role: "input" | "outcome" | "context";
  bins: string[];
  /** A category's levels as they stand in the table. */
  values: string[];
  /** Units by bins, with a last bin for missing cells. Null for a map shown without rows. */
  counts: Numbers | null;
  /** For a number, each unit's sum of `x - center`. */
  sums: Numbers | null;
  center: number;
  /** Each unit's value: a number, or a position among the bins. Null for a category. */
  plane: Numbers | null;
  /** For a date: what its bins are called, such as "week", and the first and last day or minute of each. */
  periods: { name: string; firsts: string[]; lasts: string[] } | null;
  /** Whether it only stands for a column of vectors, and so has nothing to show. */
  is_vector: boolean;
  /** For the outcome that steered the segments: the same column, of the rows that did not steer. */
  held_out: Column | null;
  /** For a cytometer's marker: the edges of its bins, and the value from which a cell is positive. */
  marker: { edges: number[]; gate: number } | null;
  /** Whether the levels are the files that the rows came from. */
  is_sample: boolean;
}

export interface Fact {
  column: string;
  text: string;
  here: number;
  overall: number;
}

export interface Outcome {
  column: string;
  level: string | null;
  value: number | null;
  low: number | null;
  high: number | null;
  overall: number | null;
}

export interface Segment {
  number: number;
  name: string;
  /** Whether a person gave the name. */
  named: boolean;
  size: number;
  share: number;
  facts: Fact[];
  /** Null, like the steadiness, until Python has seen an edit. */
  rule: { text: string; sql: string; precision: number; recall: number } | null;
  steadiness: number | null;
  significance: Numbers;
  outcomes: Outcome[];
  /** The segment's share of the total of some columns. */
  totals: Record<string, number>;
  typical: number[];
  warnings: string[];
}

export interface Partition {
  units: Numbers;
  segments: Segment[];
  natural: boolean;
  importance: Numbers;
  explained: number | null;
  explained_shuffled: number | null;
  steadiness: number | null;
  /** Of many segments, the few groups that they lie in. */
  top?: Partition | null;
}

export interface Layout {
  name: string;
  tiling: Tiling;
  /** Whether edges are drawn until the reader says otherwise. */
  edges: boolean;
  /** For each partition, the unit that carries each segment's name. */
  anchors: Numbers[];
  /** The room for a chart in each unit. */
  radii: Numbers;
}

export interface Measure {
  key: string;
  title: string;
  note: string;
  values: Numbers;
}

/** What holds each row of a sample in its segment. */
export interface Reasons {
  runners_up: Numbers;
  margins: Numbers;
  names: string[];
  /** Rows by their weightiest columns: an index into `names`, and its part, which is negative for the runner-up. */
  columns: Numbers;
  percents: Numbers;
}

export interface Sample {
  names: string[];
  /** Column by column. */
  cells: (string | null)[][];
  index: Numbers;
  unit: Numbers;
  distance: Numbers;
  /** The columns that were left out: identifiers, free text and ignored ones. */
  withheld: string[];
  /** Whether cells that could not be read are left out too. */
  is_blanked?: boolean;
  reasons?: Reasons | null;
}

/** What only a `Segmenter` knows. */
export interface Findings {
  partitions: Partition[];
  /** An index into `partitions`. */
  chosen: number;
  verdict: string;
  warnings: string[];
  notes: string[];
  readings: { name: string; label: string; kind: string; role: string; missing: number; note: string }[];
  unusual: { index: number; unit: number; score: number; columns: string[] }[];
  /** settings.toml in three pieces, parted by the number of segments and their names. A partition's marks end it. */
  settings: { pieces: string[]; marks: string[] };
  /** Tells this map from any other, in a file of edits. */
  fingerprint: string;
  /** Units by the leading principal components of the codebook. */
  scores: Numbers;
}

export interface Report {
  title: string;
  /** "12 × 9 hexagonal map". */
  model: string;
  /** The lattice's sides; empty for a free graph. */
  shape: number[];
  n_rows: number;
  /** The columns that formed the map. Of a very wide map, `columns` holds only those that vary most. */
  n_inputs: number;
  hits: Numbers;
  /** For a unit with no rows, the most similar one that has some; for any other, itself. Null with no segments. */
  stand_ins: Numbers | null;
  layouts: Layout[];
  /** A lattice's U-matrix with a cell between each two neighbors. */
  full_u: { tiling: Tiling; values: Numbers } | null;
  glyphs: Glyphs[];
  measures: Measure[];
  columns: Column[];
  /** The component planes, with similar ones adjacent: a column and, for a category, a bin. */
  wall: { column: number; bin: number | null }[];
  /** The commonest value of a label column on each unit. */
  unit_labels: string[] | null;
  fields: Fields | null;
  sample: Sample | null;
  findings: Findings | null;
}
