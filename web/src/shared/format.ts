import { format } from "d3-format";

const ROUNDING = 1e-12;
const whole = format(",.0f");

export const count = (value: number): string => whole(value);

/** "1 row", "2,300 rows". */
export const plural = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Ties go to the even digit, as in Python, so that a page and the terminal agree. */
const FIXED = [0, 1].map(
  (digits) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
    }),
);

/** A share as a percentage that reads 0% or 100% only when it is exactly that. */
export function percent(share: number, decimals = 0): string {
  if (!Number.isFinite(share)) return "–";
  if (share > ROUNDING && share < 0.005 / 10 ** decimals) return decimals ? "<0.1%" : "<1%";
  if (share < 1 - ROUNDING && share >= 0.995) return ">99%";
  return `${FIXED[decimals].format(100 * share)}%`;
}

/** Three significant digits, or as many more as it takes to tell apart values that lie within `span`. */
export function number(value: number | null, span = Number.POSITIVE_INFINITY): string {
  if (value === null || !Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  const needed = span > 0 ? Math.ceil(Math.log10(size / span)) + 2 : 10;
  const digits = Math.min(15, Math.max(3, needed || 0));
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return format(`.${digits}~g`)(value);
  // As in the facts, commas start at 10,000, which spares the years.
  const comma = size >= 1e4 ? "," : "";
  return format(size >= 10 ** (digits - 1) ? `${comma}.0f` : `${comma}.${digits}~r`)(value);
}

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${[...text].slice(0, length - 1).join("")}…` : text;

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
