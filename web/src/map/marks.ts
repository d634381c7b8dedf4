/** A picture of a map as a list of paths, which are then painted on a canvas or written as SVG. */

import { pathRound } from "d3-path";
import { INK } from "../shared/colors";
import { svg } from "../shared/dom";
import type { Numbers } from "../shared/payload";
import { type Glyphs, glyphMarks } from "./glyphs";
import type { Label } from "./labels";
import { type Box, bounds, type Cells, type Tiling, unitCount } from "./tiling";

export interface Picture {
  tiling: Tiling;
  color: (unit: number) => string;
  /** Each cell's size, from 0 to 1. */
  size?: (unit: number) => number;
  /** Units to draw small, unless `size` is given or the map is too small for it to be more than noise. */
  slight?: (unit: number) => boolean;
  /** Units that fade into the background. */
  faded?: (unit: number) => boolean;
  /** A number for each unit; borders are drawn where it changes. */
  groups?: Numbers | null;
  /** Draw the units as dots, joined by their edges. */
  edges?: boolean;
  /** The color of the edges, if they are the subject and not a hint. */
  edgeColor?: string;
  /** In order of priority: a label that would cover an earlier one is left out until zooming makes room. */
  labels?: Label[];
  /** A chart in each unit, within its radius. */
  glyphs?: Glyphs & { radius: (unit: number) => number };
  /** Other cells to paint in place of the units', on the same plane. */
  backdrop?: Pick<Picture, "tiling" | "color">;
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

const FADED = 0.3;
/** In pixels. */
const LARGE_CELL = 13;

export type Pen = Pick<CanvasPath, "moveTo" | "lineTo" | "closePath" | "rect" | "arc">;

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

export const isSmall = (view: Projection) => view.width < 370;

/** A small map of small cells, on which a dark line in a light one would blur to gray. */
export const isFine = (view: Projection) => isSmall(view) && view.k <= LARGE_CELL;

const dotRadius = (spacing: number) => Math.max(1.8, Math.min(8, 0.2 * spacing));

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

/** One mark for each color, of the units in view. `size` is a cell's scale, or a dot's radius. */
function unitMarks(
  { tiling, color, faded }: Picture,
  view: Projection,
  size: (unit: number) => number,
  strength = 1,
): Mark[] {
  const marks = new Map<string, Mark & { units: number[] }>();
  for (const unit of visibleUnits(tiling, view)) {
    const fill = color(unit);
    const opacity = faded?.(unit) ? FADED * strength : strength;
    const key = opacity < strength ? `${fill} faded` : fill;
    let mark = marks.get(key);
    if (!mark) {
      const units: number[] = [];
      const trace = (pen: Pen, i: number) => traceUnit(pen, tiling, view, units[i], size(units[i]));
      mark = { units, parts: 0, trace, fill, opacity };
      marks.set(key, mark);
    }
    mark.parts = mark.units.push(unit);
  }
  return [...marks.values()];
}

function cellMarks(picture: Picture, view: Projection): Mark[] {
  const { tiling, size, slight, faded } = picture;
  // Large cells stand a little apart; small ones overlap, or the background would show through as a mesh.
  const large = view.k > LARGE_CELL;
  const full = (unit: number) => 1 + (large ? -0.9 : faded?.(unit) ? 0 : 0.8) / view.k;
  if (size) return unitMarks(picture, view, (unit) => full(unit) * size(unit));
  if (!slight || !large || isSmall(view) || tiling.cells?.free) return unitMarks(picture, view, full);
  const tints = unitMarks(picture, view, (unit) => (slight(unit) ? full(unit) : 0), 0.5);
  return [...tints, ...unitMarks(picture, view, (unit) => full(unit) * (slight(unit) ? 0.5 : 1))];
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

/** A line inside a wider one, which shows on any color. */
const cased = (
  path: Pick<Mark, "parts" | "trace">,
  [inner, outer]: string[],
  width: number,
  casing: number,
): Mark[] => [
  { ...path, stroke: outer, width: width + casing },
  { ...path, stroke: inner, width },
];

export function borderMarks({ tiling, groups }: Picture, view: Projection): Mark[] {
  if (!groups || !tiling.cells) return [];
  const ends = sides(tiling.cells, visibleUnits(tiling, view), (a, b) => b >= 0 && groups[a] !== groups[b]);
  const path = lines(tiling.cells.corners, ends, view);
  if (isFine(view)) return cased(path, ["#fff", "#0003"], 1.2, 1);
  return isSmall(view) ? cased(path, [INK, "#fff"], 1, 1) : cased(path, [INK, "#fff"], 1.9, 1.3);
}

/** The units as dots, joined by their edges, on a tint of their cells. */
function graphMarks(picture: Picture, view: Projection): Mark[] {
  const { tiling, size, slight, edges, edgeColor } = picture;
  const radius = dotRadius(pitch(tiling, view));
  const own = size ? (unit: number) => 1.8 * size(unit) : (unit: number) => (slight?.(unit) ? 0.5 : 1);
  const faint = Math.max(0.25, Math.min(0.9, (1.2 * tiling.centers.length) / tiling.edges.length));
  const ink = edgeColor ? { stroke: edgeColor, opacity: 0.85 } : { stroke: "#7d8592", opacity: faint };
  return [
    ...(tiling.cells ? unitMarks(picture, view, () => 1, 0.24) : []),
    ...(edges ? [{ ...lines(tiling.centers, tiling.edges, view), ...ink, width: 1 }] : []),
    ...unitMarks({ ...picture, tiling: { ...tiling, cells: null } }, view, (unit) => radius * own(unit)),
  ];
}

function groundMarks(picture: Picture, view: Projection): Mark[] {
  const { tiling, edges, glyphs, backdrop } = picture;
  if (backdrop) return unitMarks(backdrop, view, () => 1 + 1.2 / view.k);
  if (edges || !tiling.cells) return graphMarks(picture, view);
  return glyphs ? unitMarks(picture, view, () => 1, 0.4) : cellMarks(picture, view);
}

export function pictureMarks(picture: Picture, view: Projection): Mark[] {
  const { points, tiling, glyphs, size } = picture;
  const scatter = points ? [{ ...dots(points, 1.4, view), fill: "#8a8f98", opacity: 0.45 }] : [];
  const radius = (unit: number) => (glyphs?.radius(unit) ?? 0) * (size?.(unit) ?? 1);
  const charts = glyphs ? glyphMarks(glyphs, tiling, visibleUnits(tiling, view), radius, view) : [];
  return [...scatter, ...groundMarks(picture, view), ...charts];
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
  if (!path.parts) return [];
  return cased(path, ["#fff", INK], isSmall(view) ? 1.4 : 2.4, isSmall(view) ? 1.8 : 2.4);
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
