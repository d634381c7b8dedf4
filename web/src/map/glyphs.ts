/** A small chart in each unit. The values come from `somscape.explorer.glyphs`. */

import { range } from "d3-array";
import { INK, LEVELS, segmentColor } from "../shared/colors";
import type { Numbers } from "../shared/payload";
import type { Mark, Pen, Projection } from "./marks";
import { center, type Tiling } from "./tiling";

export interface Glyphs {
  kind: "star" | "line" | "pie";
  title: string;
  names: string[];
  /** Units by names, from 0 to 1. */
  values: Numbers;
}

/** Of a unit's room, so that neighbors do not touch. */
const FILLED = 0.88;
const TURN = 2 * Math.PI;

export const glyphColor = ({ kind }: Glyphs, part: number): string =>
  kind === "pie" ? LEVELS[part] : segmentColor(part);

/** From twelve o'clock, clockwise, in turns. */
function wedge(pen: Pen, [x, y, radius]: number[], from: number, to: number): void {
  if (!(radius > 0 && to > from)) return;
  pen.moveTo(x, y);
  pen.arc(x, y, radius, TURN * (from - 0.25), TURN * (to - 0.25));
  pen.closePath();
}

/** The charts of `units`, each within its `radius` in the plane. */
export function glyphMarks(
  glyphs: Glyphs,
  tiling: Tiling,
  units: number[],
  radius: (unit: number) => number,
  { k, dx, dy }: Projection,
): Mark[] {
  const n = glyphs.names.length;
  const value = (i: number, part: number) => glyphs.values[units[i] * n + part];
  const circle = (i: number, scale = 1) => {
    const [x, y] = center(tiling, units[i]);
    return [x * k + dx, y * k + dy, FILLED * k * scale * radius(units[i])];
  };
  const parts = units.length;
  const ground = (pen: Pen, i: number) =>
    range(n).some((part) => value(i, part) >= 0) && wedge(pen, circle(i), 0, 1);
  const discs = { parts, trace: ground, fill: "#fff" };
  if (glyphs.kind === "line") {
    const trace = (pen: Pen, i: number) => {
      const [x, y, r] = circle(i);
      for (const [drawn, part] of range(n)
        .filter((part) => value(i, part) >= 0)
        .entries()) {
        pen[drawn ? "lineTo" : "moveTo"](
          x + 1.5 * r * (part / (n - 1) - 0.5),
          y + 1.3 * r * (0.5 - value(i, part)),
        );
      }
    };
    return [discs, { parts, trace, stroke: INK, width: 1 }];
  }
  const ray = (part: number) => (pen: Pen, i: number) =>
    wedge(pen, circle(i, value(i, part)), part / n, (part + 1) / n);
  const slice = (part: number) => (pen: Pen, i: number) => {
    const before = range(part).reduce((total, earlier) => total + value(i, earlier), 0);
    wedge(pen, circle(i), before, before + value(i, part));
  };
  const trace = glyphs.kind === "star" ? ray : slice;
  return [discs, ...range(n).map((part) => ({ parts, trace: trace(part), fill: glyphColor(glyphs, part) }))];
}
