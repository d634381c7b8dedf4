/** What all the maps of the page have in common. */

import { least, max, mean } from "d3-array";
import type { Handlers } from "../map/interact";
import type { Label } from "../map/labels";
import type { Picture } from "../map/marks";
import { center, type Tiling } from "../map/tiling";
import type { MapView } from "../map/view";
import { segmentColor } from "../shared/colors";
import { badge } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import { count, number, percent } from "../shared/format";
import { pairs } from "../shared/tooltip";
import type { Layer } from "./layers";
import { Profile, spread } from "./profile";
import type { Column, Segment } from "./report";
import type { Session } from "./session";

const TOOLTIP_COLUMNS = 8;

export const segmentTag = (session: Session, segment: Segment) =>
  h("span", { class: "tag" }, badge(segment.number), h("span", {}, session.nameOf(segment)));

/** The columns, those that tell the segments apart best first. */
export function rankedColumns({ report, state }: Session): Column[] {
  const importance = new Map(
    report.columns.map((column, i) => [column, state.partition?.importance[i] ?? 0]),
  );
  const shown = report.columns.filter((column) => !column.is_vector);
  return (shown.length ? shown : report.columns).toSorted(
    (a, b) => (importance.get(b) ?? 0) - (importance.get(a) ?? 0),
  );
}

/** The one of `units` that is nearest to their middle. */
export function middleUnit(tiling: Tiling, units: number[]): number {
  const [x, y] = [0, 1].map((axis) => mean(units, (unit) => center(tiling, unit)[axis]) ?? 0);
  return least(units, (unit) => Math.hypot(center(tiling, unit)[0] - x, center(tiling, unit)[1] - y)) ?? 0;
}

/** Segments' numbers and, if `named`, their names; for a bare map, its label column. */
export function mapLabels(session: Session, named = true): Label[] {
  const { report, state } = session;
  const { tiling, anchors } = state.layout;
  if (!state.partition) {
    const busiest = session.units
      .filter((unit) => report.unit_labels?.[unit])
      .sort((a, b) => report.hits[b] - report.hits[a]);
    return busiest.map((unit) => ({
      at: center(tiling, unit),
      text: report.unit_labels?.[unit] ?? "",
      size: 11,
    }));
  }
  const known = anchors[report.findings?.partitions.indexOf(state.partition) ?? 0];
  return session.segments.map((segment) => ({
    at: center(tiling, known?.[segment.number] ?? middleUnit(tiling, session.profileOf(segment).units)),
    text: named ? session.nameOf(segment) : "",
    badge: { text: String(segment.number), color: segmentColor(segment.number) },
  }));
}

export function basePicture({ state, report }: Session, layer: Layer): Picture {
  return {
    tiling: state.layout.tiling,
    color: layer.color,
    slight: layer.borrows ? (unit) => !report.hits[unit] : undefined,
    groups: state.borders ? state.partition?.units : null,
  };
}

/** Cell sizes whose areas follow the number of rows. */
export function sizeByRows({ report: { hits } }: Session): (unit: number) => number {
  const most = max(hits) || 1;
  return (unit) => Math.max(0.12, Math.sqrt(hits[unit] / most));
}

/** A unit's value of each column: its part of the codebook, or the summary of its rows. */
export function unitVector(session: Session, unit: number, columns: Column[]): [Child, Child][] {
  const profile = new Profile(session.report, [unit]);
  return columns.map((column) => {
    if (column.kind === "number") return [column.label, number(column.plane?.[unit] ?? null, spread(column))];
    return [column.label, profile.rows ? profile.summary(column) : "–"];
  });
}

export function unitTooltip(session: Session, unit: number, layer?: Layer): Child {
  const { hits, n_rows, unit_labels, findings } = session.report;
  const segment = session.segmentOf(unit);
  const columns = hits[unit] || !findings ? rankedColumns(session).slice(0, TOOLTIP_COLUMNS) : [];
  const vector = unitVector(session, unit, columns);
  const lines: [Child, Child][] = [
    ["Rows", hits[unit] ? `${count(hits[unit])} (${percent(hits[unit] / n_rows)})` : "none"],
  ];
  if (unit_labels?.[unit]) lines.push(["Label", unit_labels[unit]]);
  if (layer && ![...lines, ...vector, ["Segments"]].some(([name]) => name === layer.title)) {
    lines.push([layer.title, h("b", {}, layer.text(unit))]);
  }
  return [
    h("b", {}, session.unitName(unit)),
    segment && segmentTag(session, segment),
    pairs([...lines, ...vector]),
  ];
}

/** Makes `view` show the hovered unit and the selection, and returns the handlers that let it change them. */
export function link(session: Session, view: MapView, layer?: () => Layer): Handlers {
  session.watch(["hovered"], () => view.hover(session.state.hovered));
  session.watch(["selection"], () => view.select(session.state.selection));
  return {
    hover: (hovered) => session.set({ hovered }),
    pick: session.pick,
    tooltip: (unit) => unitTooltip(session, unit, layer?.()),
  };
}
