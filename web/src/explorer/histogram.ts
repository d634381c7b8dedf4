/** A column's histogram for some rows, in front of the whole table's. */

import { h, svg } from "../shared/dom";
import { count, percent } from "../shared/format";
import { explorable, pairs } from "../shared/tooltip";
import { binName, type Profile } from "./profile";
import type { Column } from "./report";

const WIDTH = 120;

const HEIGHT = 36;

function bars(shares: number[], top: number, inset: number): string {
  const step = WIDTH / shares.length;
  const bar = (share: number, bin: number) => {
    const height = share > 0 ? Math.max(0.8, (HEIGHT * share) / top) : 0;
    return `M${(bin + inset) * step},${HEIGHT}v${-height}h${(1 - 2 * inset) * step}v${height}z`;
  };
  return shares.map(bar).join("");
}

/** With no `profile`, only the table's own histogram is drawn. */
export function histogram(column: Column, whole: Profile, profile?: Profile, color?: string): HTMLElement {
  const shown = column.bins.length + (whole.counts(column).at(-1) ? 1 : 0);
  const [overall, here] = [whole, profile ?? whole].map((rows) => rows.shares(column).slice(0, shown));
  const top = Math.max(...overall, ...here);
  const tooltip = (bin: number) => {
    const line = (rows: Profile) =>
      `${percent(rows.shares(column)[bin])} (${count(rows.counts(column)[bin])})`;
    const lines: [string, string][] = profile ? [["Here", line(profile)]] : [];
    return [
      h("b", {}, `${column.label}: ${binName(column, bin)}`),
      pairs([...lines, ["All rows", line(whole)]]),
    ];
  };
  const few = shown <= 8;
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "overall", d: bars(overall, top, few || column.kind === "category" ? 0.06 : 0) }),
    profile &&
      svg("path", {
        class: "here",
        d: bars(here, top, few ? 0.27 : 0.16),
        style: { fill: color ?? "var(--accent)" },
      }),
  );
  const element = h("div", { class: "histogram", test: "histogram" }, chart);
  explorable(element, `Histogram of ${column.label}`, tooltip, shown);
  return element;
}
