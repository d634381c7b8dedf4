/** What the views of gridded fields share: the payload of `somscape.explorer.fields`, and the patterns shown. */

import type { Numbers } from "../shared/payload";
import type { Session } from "./session";

export interface FieldAxis {
  name: string;
  labels: string[];
  places: Numbers;
}

interface Picture {
  x: FieldAxis;
  /** Null for a curve. */
  y: FieldAxis | null;
  aspect: number;
}

/** Values run row by row, from the top left. */
export interface Panel extends Picture {
  title: string;
  units: string;
  overall: Numbers;
  /** Unit by unit. */
  anomalies: Numbers;
}

export interface Periods {
  periods: Numbers;
  /** Units by periods. */
  counts: Numbers;
}

export interface Timeline {
  month: Periods;
  year: Periods;
  /** What a number of steps is called, such as "days". */
  step: string;
  /** How many `pairs` of consecutive rows lead from one unit to another. */
  before: Numbers;
  after: Numbers;
  pairs: Numbers;
}

export interface Fields {
  panels: Panel[];
  n_panels: number;
  timeline: Timeline | null;
  /** The unit of each pixel, if the rows are pixels. */
  image: (Picture & { values: Numbers }) | null;
}

/** A segment, a unit, or the selected units. */
export interface Pattern {
  key: string;
  name: string;
  units: number[];
}

/** A larger map has too many units to draw each. */
export const MOST_UNITS = 64;

export const unitPatterns = ({ units, report }: Session): Pattern[] =>
  units.length > MOST_UNITS
    ? []
    : units.map((unit) => ({ key: `${unit}`, name: report.unit_labels?.[unit] ?? "", units: [unit] }));

export const segmentPatterns = (session: Session): Pattern[] =>
  session.segments.map((segment) => ({
    key: `${segment.number}`,
    name: session.nameOf(segment),
    units: session.profileOf(segment).units,
  }));

export const selectedPatterns = ({ state: { selection } }: Session): Pattern[] =>
  selection.size ? [{ key: "Selected", name: "units", units: [...selection] }] : [];
