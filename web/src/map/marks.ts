/** A picture of a map as a list of paths, which are then painted on a canvas or written as SVG. */

import { pathRound } from "d3-path";
import { INK } from "../shared/colors";
import { svg } from "../shared/dom";
import type { Numbers } from "../shared/payload";
import type { Label } from "./labels";
import { type Box, bounds, type Cells, type Tiling, unitCount } from "./tiling";

export interface Picture {
  tiling: Tiling;
  color: (unit: number) => string;
  /** Each cell's size, from 0 to 1. */
  size?: (unit: number) => number;
  /** Units that fade into the background. */
  faded?: (unit: number) => boolean;
  /** A number for each unit; borders are drawn where it changes. */
  groups?: Numbers | null;
  edges?: boolean;
  /** In order of priority: a label that would cover an earlier one is left out until zooming makes room. */
  labels?: Label[];
  /** x, y of rows, scattered under the map. */
  points?: Numbers | null;
  /** The part of the plane to show, if not the tiling's own extent. It holds an animation still. */
  bounds?: Box;
}

/** From the plane to pixels: `x * k + dx`, within a view of `width` by `height`. */
export interface Projection {
  k: number;
  dx: number;
  dy: number;
  width: number;
  height: number;
}

type Pen = Pick<CanvasPath, "moveTo" | "lineTo" | "closePath" | "rect" | "arc">;

/** `parts` pieces in one style. A canvas is quickest given one piece at a time, and SVG given all at once. */
export interface Mark {
  parts: number;
  trace: (pen: Pen, part: number) => void;
  fill?: string;
  stroke?: string;
  width?: number;
  opacity?: number;
}

export function fit(picture: Picture, width: number, height: number): Projection {
  const [left, top, right, bottom] = picture.bounds ?? bounds(picture.tiling);
  const margin = picture.tiling.cells ? 4 : 20;
  const scale = Math.min((width - margin) / (right - left), (height - margin) / (bottom - top));
  const k = Number.isFinite(scale) ? scale : 1;
  return { k, dx: (width - k * (left + right)) / 2, dy: (height - k * (top + bottom)) / 2, width, height };
}

/** The usual distance between neighbors in pixels. Python scales tilings so that it is 1 in the plane. */
function pitch(tiling: Tiling, view: Projection): number {
  return tiling.cells ? view.k : Math.min(view.width, view.height) / Math.sqrt(unitCount(tiling) + 1);
}

const dotRadius = (spacing: number) => Math.max(1.5, Math.min(6, 0.16 * spacing));

function traceUnit(pen: Pen, { centers, cells }: Tiling, view: Projection, unit: number, size: number): void {
  const [cx, cy] = [centers[2 * unit], centers[2 * unit + 1]];
  const [x, y] = [cx * view.k + view.dx, cy * view.k + view.dy];
  if (!cells) {
    pen.moveTo(x + size, y);
    pen.arc(x, y, size, 0, 2 * Math.PI);
    return;
  }
  const { starts, corners } = cells;
  const k = view.k * size;
  for (let i = starts[unit]; i < starts[unit + 1]; i++) {
    pen[i === starts[unit] ? "moveTo" : "lineTo"](
      x + k * (corners[2 * i] - cx),
      y + k * (corners[2 * i + 1] - cy),
    );
  }
  pen.closePath();
}

function visibleUnits({ centers }: Tiling, { k, dx, dy, width, height }: Projection): number[] {
  const units = [];
  const margin = 4 * k;
  for (let unit = 0; 2 * unit < centers.length; unit++) {
    const [x, y] = [centers[2 * unit] * k + dx, centers[2 * unit + 1] * k + dy];
    if (x > -margin && y > -margin && x < width + margin && y < height + margin) units.push(unit);
  }
  return units;
}

function unitMarks({ tiling, color, size, faded }: Picture, view: Projection): Mark[] {
  // Large cells stand a little apart; small ones overlap, or the background would show through as a mesh.
  const spacing = pitch(tiling, view);
  const full = tiling.cells ? 1 + (spacing > 11 ? -0.9 : 0.8) / spacing : dotRadius(spacing);
  const marks = new Map<string, Mark & { units: number[] }>();
  for (const unit of visibleUnits(tiling, view)) {
    const [fill, opacity] = [color(unit), faded?.(unit) ? 0.3 : 1];
    const key = opacity < 1 ? `${fill} faded` : fill;
    let mark = marks.get(key);
    if (!mark) {
      const units: number[] = [];
      const scale = opacity < 1 && tiling.cells ? Math.min(1, full) : full;
      const trace = (pen: Pen, i: number) =>
        traceUnit(pen, tiling, view, units[i], scale * (size?.(units[i]) ?? 1));
      mark = { units, parts: 0, trace, fill, opacity };
      marks.set(key, mark);
    }
    mark.parts = mark.units.push(unit);
  }
  return [...marks.values()];
}

/** Lines between pairs of `points`. */
function lines(points: Numbers, ends: Numbers, { k, dx, dy }: Projection): Pick<Mark, "parts" | "trace"> {
  const trace = (pen: Pen, i: number) => {
    const [a, b] = [2 * ends[2 * i], 2 * ends[2 * i + 1]];
    pen.moveTo(points[a] * k + dx, points[a + 1] * k + dy);
    pen.lineTo(points[b] * k + dx, points[b + 1] * k + dy);
  };
  return { parts: ends.length / 2, trace };
}

function dots(points: Numbers, radius: number, view: Projection): Pick<Mark, "parts" | "trace"> {
  const tiling = { centers: points, edges: [] };
  return { parts: points.length / 2, trace: (pen, i) => traceUnit(pen, tiling, view, i, radius) };
}

/** The corners at the two ends of each side of `units` for which `wanted(unit, unit across)` holds. */
function sides(
  { starts, across }: Cells,
  units: Iterable<number>,
  wanted: (a: number, b: number) => boolean,
) {
  const ends = [];
  for (const unit of units) {
    for (let i = starts[unit]; i < starts[unit + 1]; i++) {
      if (wanted(unit, across[i])) ends.push(i, i + 1 < starts[unit + 1] ? i + 1 : starts[unit]);
    }
  }
  return ends;
}

/** A dark line in a light one, which shows on any color. */
const cased = (path: Pick<Mark, "parts" | "trace">, width: number, casing: number): Mark[] => [
  { ...path, stroke: "#fff", width: width + casing },
  { ...path, stroke: INK, width },
];

function borderMarks({ tiling, groups }: Picture, view: Projection): Mark[] {
  if (!groups || !tiling.cells) return [];
  const ends = sides(tiling.cells, visibleUnits(tiling, view), (a, b) => b >= 0 && groups[a] !== groups[b]);
  const small = view.width < 300;
  return cased(lines(tiling.cells.corners, ends, view), small ? 0.8 : 1.5, small ? 1 : 2);
}

function edgeMarks({ tiling }: Picture, view: Projection): Mark[] {
  const path = lines(tiling.centers, tiling.edges, view);
  if (!tiling.cells) return [{ ...path, stroke: "#7d8592", width: 1 }];
  const crowd = Math.min(1, (1.5 * tiling.centers.length) / tiling.edges.length, view.k / 10);
  return [
    { ...path, stroke: INK, width: 0.8, opacity: 0.32 * crowd },
    { ...dots(tiling.centers, Math.min(2.5, view.k / 10), view), fill: INK, opacity: 0.7 },
  ];
}

export function pictureMarks(picture: Picture, view: Projection): Mark[] {
  const points = picture.points
    ? [{ ...dots(picture.points, 1.4, view), fill: "#8a8f98", opacity: 0.45 }]
    : [];
  const [units, edges] = [unitMarks(picture, view), picture.edges ? edgeMarks(picture, view) : []];
  const layers = picture.tiling.cells ? [...units, ...edges] : [...edges, ...units];
  return [...points, ...layers, ...borderMarks(picture, view)];
}

/** The outline of a set of units. */
export function outlineMarks(tiling: Tiling, view: Projection, units: ReadonlySet<number>): Mark[] {
  const known = [...units].filter((unit) => unit >= 0 && unit < unitCount(tiling));
  const path = tiling.cells
    ? lines(
        tiling.cells.corners,
        sides(tiling.cells, known, (a, b) => a === b || !units.has(b)),
        view,
      )
    : dots(
        known.flatMap((u) => [tiling.centers[2 * u], tiling.centers[2 * u + 1]]),
        dotRadius(pitch(tiling, view)) + 2,
        view,
      );
  return path.parts ? cased(path, view.width < 300 ? 1.4 : 2.2, view.width < 300 ? 1.6 : 2.6) : [];
}

export function paint(context: CanvasRenderingContext2D, marks: Mark[]): void {
  context.lineCap = "round";
  for (const { parts, trace, fill, stroke, width = 1, opacity = 1 } of marks) {
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: opacity });
    for (let part = 0; part < parts; part++) {
      context.beginPath();
      trace(context, part);
      if (fill) context.fill();
      else context.stroke();
    }
  }
}

export function toPaths(marks: Mark[]): SVGPathElement[] {
  return marks.map(({ parts, trace, fill = "none", stroke, width, opacity }) => {
    const pen = pathRound(2);
    for (let part = 0; part < parts; part++) trace(pen, part);
    return svg("path", {
      d: pen,
      fill,
      stroke,
      opacity,
      "stroke-width": width,
      "stroke-linecap": stroke && "round",
    });
  });
}
