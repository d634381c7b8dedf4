/** The ways to color a map: by segment, by a measure, or by a column. */

import { maxIndex, quantileSorted, range, sum } from "d3-array";
import { rampLegend, swatchLegend } from "../map/legend";
import type { Picture } from "../map/marks";
import { EMPTY, LEVELS, ramp, segmentColor } from "../shared/colors";
import type { Drawing } from "../shared/figure";
import { number, percent } from "../shared/format";
import type { Numbers } from "../shared/payload";
import { binName } from "./profile";
import type { Column, Report, Segment } from "./report";
import type { Session } from "./session";

export interface Layer {
  title: string;
  note: string;
  color: (unit: number) => string;
  /** Whether it takes its colors from the chosen scale. */
  graded?: boolean;
  /** Whether units with no rows borrow their color, and are therefore drawn small. */
  borrows?: boolean;
  /** Cells that stand in for the units' on the lattice. */
  backdrop?: Picture["backdrop"];
  /** A unit's value, in words. */
  text: (unit: number) => string;
  legend: (width: number) => Drawing;
}

/** A few extreme units would leave all the others one color, so the ramp stops short of them. */
function limits(values: Numbers): { low: number; high: number; beyond: [boolean, boolean] } {
  const sorted = Array.from(Float64Array.from(values).filter(Number.isFinite).sort());
  const [least, low, high, most] = [0, 0.02, 0.98, 1].map((p) => quantileSorted(sorted, p) ?? Number.NaN);
  const far = (gap: number) => high > low && gap > 0.5 * (high - low);
  const beyond: [boolean, boolean] = [far(low - least), far(most - high)];
  return { low: beyond[0] ? low : least, high: beyond[1] ? high : most, beyond };
}

function graded(
  session: Session,
  title: string,
  note: string,
  values: Numbers,
  words?: (value: number) => string,
): Layer {
  const { scale } = session.state;
  const { low, high, beyond } = limits(values);
  const format = words ?? ((value: number) => number(value, high - low));
  const color = ramp(scale, low, high);
  return {
    title,
    note,
    graded: true,
    color: (unit) => color(values[unit]),
    text: (unit) => (Number.isNaN(values[unit]) ? "–" : format(values[unit])),
    legend: (width) => rampLegend({ scale, low, high, beyond, format }, width),
  };
}

export function unitCounts(column: Column, unit: number): number[] {
  const width = column.bins.length + 1;
  return range(width).map((bin) => column.counts?.[unit * width + bin] ?? 0);
}

function commonest(session: Session, column: Column): Layer {
  const totals = session.whole.counts(column);
  const winners = session.units.map((unit) => {
    const counts = unitCounts(column, unit);
    return sum(counts) ? maxIndex(counts) : -1;
  });
  const seen = [...new Set(winners)].filter((bin) => bin >= 0).sort((a, b) => totals[b] - totals[a]);
  const rest = LEVELS.length - 1;
  const named = seen.length > LEVELS.length ? seen.slice(0, rest) : seen;
  const color = (bin: number) => (bin < 0 ? EMPTY : LEVELS[Math.min(seen.indexOf(bin), rest)]);
  const entries = named.map((bin) => ({ color: color(bin), text: binName(column, bin) }));
  if (seen.length > named.length) entries.push({ color: LEVELS[rest], text: "others" });
  return {
    title: column.label,
    note: "The commonest value among each unit's rows.",
    color: (unit) => color(winners[unit]),
    text: (unit) => (winners[unit] < 0 ? "–" : binName(column, winners[unit])),
    legend: (width) => swatchLegend(entries, width),
  };
}

function levelShare(session: Session, column: Column, bin: number): Layer {
  const width = column.bins.length + 1;
  const shares = session.units.map(
    (unit) => (column.counts?.[unit * width + bin] ?? 0) / session.report.hits[unit],
  );
  const title = `${column.label}: ${binName(column, bin)}`;
  return graded(session, title, "The share of each unit's rows that have this value.", shares, percent);
}

function columnLayer(session: Session, column: Column, bin?: number): Layer {
  if (bin !== undefined) return levelShare(session, column, bin);
  if (!column.plane) return commonest(session, column);
  const note = session.report.findings
    ? "The mean of each unit's rows."
    : "Each unit's value in the codebook.";
  const words = column.kind === "number" ? undefined : (value: number) => binName(column, Math.round(value));
  return graded(session, column.label, note, column.plane, words);
}

export const segmentEntry = (session: Session, segment: Segment) => ({
  color: segmentColor(segment.number),
  text: `${segment.number} · ${session.nameOf(segment)}`,
});

export const FULL_U = { key: "full-u", title: "Full U-matrix" };

/** Off the lattice there is no cell between two neighbors, and the units show their mean, on the same scale. */
function fullU(session: Session, { tiling, values }: NonNullable<Report["full_u"]>): Layer {
  const note =
    "A cell between two units shows their distance; a unit's own cell, the mean of those round it.";
  const cells = graded(session, FULL_U.title, note, values);
  const columns = session.report.shape[1];
  const cellOf = (unit: number) => 2 * Math.floor(unit / columns) * (2 * columns - 1) + 2 * (unit % columns);
  return {
    ...cells,
    backdrop: { tiling, color: cells.color },
    color: (unit) => cells.color(cellOf(unit)),
    text: (unit) => cells.text(cellOf(unit)),
  };
}

function segmentLayer(session: Session): Layer {
  const units = session.state.partition?.units ?? [];
  const empties = session.units.some((unit) => !session.report.hits[unit])
    ? " Those drawn small hold no rows."
    : "";
  const entries = session.segments.map((segment) => segmentEntry(session, segment));
  return {
    title: "Segments",
    note: `Similar rows share a unit, and similar units lie side by side.${empties}`,
    borrows: true,
    color: (unit) => segmentColor(units[unit]),
    text: (unit) => String(units[unit]),
    legend: (width) => swatchLegend(entries, width),
  };
}

export const columnKey = (column: number, bin: number | null = null): string =>
  bin === null ? `column:${column}` : `column:${column}:${bin}`;

export function layerFor(session: Session, key: string): Layer {
  if (key === "segments") return segmentLayer(session);
  if (key === FULL_U.key && session.report.full_u) return fullU(session, session.report.full_u);
  const measure = session.report.measures.find((measure) => measure.key === key);
  if (measure) return graded(session, measure.title, measure.note, measure.values);
  const [column, bin] = key.split(":").slice(1).map(Number);
  const layer = columnLayer(session, session.report.columns[column], bin);
  const { stand_ins } = session.report;
  return stand_ins ? { ...layer, borrows: true, color: (unit) => layer.color(stand_ins[unit]) } : layer;
}
