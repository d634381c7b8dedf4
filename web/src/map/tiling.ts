/** Questions about a map's shapes. The shapes themselves come from `somscape.explorer.tiling`. */

import { polygonContains } from "d3-polygon";
import type { Numbers } from "../shared/payload";

export type Point = [number, number];
export type Box = [left: number, top: number, right: number, bottom: number];

/** The cells of a tiling. Unit `u` has corners `starts[u]` to `starts[u + 1]`. */
export interface Cells {
  starts: Numbers;
  /** x, y of each corner. */
  corners: Numbers;
  /** The unit beyond the side that begins at each corner, over a seam too; -1 for none. */
  across: Numbers;
  /** Whether they are Voronoi cells, not a lattice's. */
  free: boolean;
}

/** Where a map's units lie, with y running down. Without `cells` the units are drawn as dots. */
export interface Tiling {
  /** x, y of each unit. */
  centers: Numbers;
  /** Pairs of units. */
  edges: Numbers;
  cells?: Cells | null;
}

export const unitCount = (tiling: Tiling): number => tiling.centers.length / 2;

export const center = ({ centers }: Tiling, unit: number): Point => [
  centers[2 * unit],
  centers[2 * unit + 1],
];

const boxes = new WeakMap<Tiling, Box>();

export function bounds(tiling: Tiling): Box {
  const known = boxes.get(tiling);
  if (known) return known;
  const points = tiling.cells?.corners ?? tiling.centers;
  const box: Box = points.length ? [points[0], points[1], points[0], points[1]] : [0, 0, 1, 1];
  for (let i = 0; i < points.length; i++) {
    box[i % 2] = Math.min(box[i % 2], points[i]);
    box[2 + (i % 2)] = Math.max(box[2 + (i % 2)], points[i]);
  }
  boxes.set(tiling, box);
  return box;
}

function polygon({ starts, corners }: Cells, unit: number): Point[] {
  const points: Point[] = [];
  for (let i = starts[unit]; i < starts[unit + 1]; i++) points.push([corners[2 * i], corners[2 * i + 1]]);
  return points;
}

/** The unit whose offset from `[x, y]` costs least; -1 if every cost is infinite. */
function cheapest({ centers }: Tiling, [x, y]: Point, cost: (dx: number, dy: number) => number): number {
  let best = -1;
  let least = Number.POSITIVE_INFINITY;
  for (let unit = 0; 2 * unit < centers.length; unit++) {
    const price = cost(centers[2 * unit] - x, centers[2 * unit + 1] - y);
    if (price >= least) continue;
    best = unit;
    least = price;
  }
  return best;
}

/** The unit whose cell holds `point`, or whose dot is within `reach` of it; otherwise -1. */
export function unitAt(tiling: Tiling, point: Point, reach: number): number {
  const unit = cheapest(tiling, point, (dx, dy) => dx * dx + dy * dy);
  if (unit < 0) return -1;
  const [x, y] = center(tiling, unit);
  const inside = tiling.cells
    ? polygonContains(polygon(tiling.cells, unit), point)
    : Math.hypot(x - point[0], y - point[1]) <= reach;
  return inside ? unit : -1;
}

export function unitsWithin(tiling: Tiling, loop: Point[]): number[] {
  const units = Array.from({ length: unitCount(tiling) }, (_, unit) => unit);
  return units.filter((unit) => polygonContains(loop, center(tiling, unit)));
}

/** The next unit in a direction, or `unit` itself at the rim. `lean` breaks the tie between two hexagons. */
export function step(tiling: Tiling, unit: number, [ux, uy]: Point, lean: number): number {
  const next = cheapest(tiling, center(tiling, unit), (dx, dy) => {
    const ahead = dx * ux + dy * uy;
    const aside = dx * Math.abs(uy) + dy * Math.abs(ux);
    return ahead > 0.7 * Math.abs(aside)
      ? ahead + Math.abs(aside) - 0.01 * lean * aside
      : Number.POSITIVE_INFINITY;
  });
  return next < 0 ? unit : next;
}
