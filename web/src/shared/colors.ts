import { lab } from "d3-color";
import { interpolateRgbBasis, quantize } from "d3-interpolate";
import {
  interpolateCividis,
  interpolateGreys,
  interpolateRdBu,
  interpolateViridis,
} from "d3-scale-chromatic";
import palette from "../../../src/somscape/explorer/palette.json";

export const EMPTY = palette.empty;
/** Paul Tol's muted colors, so that levels are not taken for segments. The last, gray, is for all the rest. */
export const LEVELS = palette.levels;
export const INK = palette.ink;

/** Few enough steps that a map is painted with few fills, and too many for the eye to count. */
const STEPS = 96;

export const SCALES = {
  viridis: { label: "Viridis", colors: quantize(interpolateViridis, STEPS) },
  cividis: { label: "Cividis", colors: quantize(interpolateCividis, STEPS) },
  deductor: { label: "Blue to red", colors: quantize(interpolateRgbBasis(palette.deductor), STEPS) },
  diverging: { label: "Blue, white, red", colors: quantize((t) => interpolateRdBu(1 - t), STEPS) },
  gray: { label: "Gray", colors: quantize((t) => interpolateGreys(0.1 + 0.8 * t), STEPS) },
};

export type ScaleName = keyof typeof SCALES;

/** Colors values from `low` to `high`; those beyond take the end colors, and NaN is `EMPTY`. */
export function ramp(scale: ScaleName, low: number, high: number): (value: number) => string {
  const { colors } = SCALES[scale];
  return (value) => {
    if (Number.isNaN(value)) return EMPTY;
    const place = high > low ? (value - low) / (high - low) : 0.5;
    return colors[Math.max(0, Math.min(STEPS - 1, Math.floor(place * STEPS)))];
  };
}

/** Okabe and Ito's colors for the color-blind, and three more. They repeat past ten, so show the number too. */
export const segmentColor = (segment: number): string => palette.segments[segment % palette.segments.length];

/** Black or white, whichever reads better on `background`. */
export const inkOn = (background: string): string => (lab(background).l > 56 ? INK : "#fff");
