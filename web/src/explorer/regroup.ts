/** Edits of a partition. Each takes the segment of every unit, and returns the new ones. */

import { max, range, sum } from "d3-array";
import type { Numbers } from "../shared/payload";
import type { Report } from "./report";

const ROUNDS = 30;

/** Moves `moved` into `segment`. One that is left with no rows follows them, and the later numbers close up. */
export function move(segments: Numbers, moved: number[], segment: number, hits: Numbers): number[] {
  const next = Array.from(segments);
  for (const unit of moved) next[unit] = segment;
  const kept = [...new Set(next.filter((_, unit) => hits[unit] > 0))].sort((a, b) => a - b);
  return next.map((number) => kept.indexOf(kept.includes(number) ? number : segment));
}

export const nextNumber = (segments: Numbers): number => (max(segments) ?? -1) + 1;

const dot = (a: number[], b: number[]) => sum(a, (value, i) => value * b[i]);
const minus = (a: number[], b: number[]) => a.map((value, i) => value - b[i]);
const combine = (points: number[][], weights: number[]) =>
  points[0].map((_, axis) => sum(points, (point, i) => weights[i] * point[axis]));
const centroid = (points: number[][], weights: number[]) =>
  combine(points, weights).map((value) => value / sum(weights));

/** The direction in which the points vary most, by power iteration. */
function leadingAxis(points: number[][], weights: number[]): number[] {
  let axis = points[0].map((_, i) => 1 / (i + 1));
  for (let round = 0; round < ROUNDS; round++) {
    const pulled = combine(
      points,
      points.map((point, i) => weights[i] * dot(point, axis)),
    );
    const length = Math.hypot(...pulled) || 1;
    axis = pulled.map((value) => value / length);
  }
  return axis;
}

/** The smaller half of `units`, by two-means from a cut across their leading axis; none if they are all alike. */
export function smallerHalf(units: number[], scores: Numbers, { hits }: Report): number[] {
  const width = scores.length / hits.length;
  const weights = units.map((unit) => hits[unit]);
  const raw = units.map((unit) => range(width).map((axis) => scores[unit * width + axis]));
  const middle = centroid(raw, weights);
  const points = raw.map((point) => minus(point, middle));
  const axis = leadingAxis(points, weights);
  let sides = points.map((point) => dot(point, axis) > 0);
  const weightsOn = (side: boolean) => weights.map((weight, i) => (sides[i] === side ? weight : 0));
  for (let round = 0; round < ROUNDS; round++) {
    if (!sum(weightsOn(true)) || !sum(weightsOn(false))) return [];
    const [one, other] = [true, false].map((side) => centroid(points, weightsOn(side)));
    sides = points.map((point) => Math.hypot(...minus(point, one)) < Math.hypot(...minus(point, other)));
  }
  const smaller = sum(weightsOn(true)) < sum(weightsOn(false));
  return units.filter((_, i) => sides[i] === smaller);
}
