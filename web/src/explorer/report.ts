/** The payload of `somscape.explorer.payload`. Records of `somscape.segments.findings` keep their fields. */

import type { Tiling } from "../map/tiling";
import type { Numbers } from "../shared/payload";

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
}

export interface Fact {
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
  size: number;
  share: number;
  facts: Fact[];
  rule: { text: string; sql: string; precision: number; recall: number };
  steadiness: number;
  significance: Numbers;
  outcomes: Outcome[];
  typical: number[];
  warnings: string[];
}

export interface Partition {
  units: Numbers;
  segments: Segment[];
  natural: boolean;
  importance: Numbers;
  explained: number;
  explained_shuffled: number;
  steadiness: number;
}

export interface Layout {
  name: string;
  tiling: Tiling;
  /** Whether edges are drawn until the reader says otherwise. */
  edges: boolean;
  /** For each partition, the unit that carries each segment's name. */
  anchors: Numbers[];
}

export interface Measure {
  key: string;
  title: string;
  note: string;
  values: Numbers;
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
  /** settings.toml in two pieces. The number of segments goes between them, and their names at the end. */
  settings: string[];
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
  measures: Measure[];
  columns: Column[];
  /** The component planes, with similar ones adjacent: a column and, for a category, a bin. */
  wall: { column: number; bin: number | null }[];
  /** The commonest value of a label column on each unit. */
  unit_labels: string[] | null;
  sample: Sample | null;
  findings: Findings | null;
}
