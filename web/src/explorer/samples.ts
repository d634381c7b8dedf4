/** With several files: how each one's rows are shared among the segments. */

import { cumsum, range, sum } from "d3-array";
import { swatchLegend } from "../map/legend";
import { plot, type Scale } from "../shared/axes";
import { inkOn, segmentColor } from "../shared/colors";
import { button, pictureButtons, table } from "../shared/controls";
import { fill, h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, show } from "../shared/figure";
import { count, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { columnKey, segmentEntry } from "./layers";
import { segmentTag } from "./pictures";
import type { Column } from "./report";
import type { Session } from "./session";

const LINE = 26;
/** The narrowest part of a bar that holds its figure. */
const LABELED = 34;

/** Samples by segments. */
function sampleRows(session: Session, column: Column): number[][] {
  const counts = session.segments.map((segment) => session.profileOf(segment).counts(column));
  return column.bins.map((_, sample) => counts.map((rows) => rows[sample]));
}

function chart(session: Session, column: Column, width: number): Drawing {
  const entries = session.segments.map((segment) => segmentEntry(session, segment));
  const bar = (rows: number[], y: number, x: Scale) => {
    const total = sum(rows) || 1;
    const ends = cumsum(rows);
    return rows.map((n, segment) => {
      const left = x((ends[segment] - n) / total);
      const right = x(ends[segment] / total);
      const color = segmentColor(segment);
      const label = { x: (left + right) / 2, y: y + 4, "text-anchor": "middle", "font-size": 11 };
      return svg(
        "g",
        {},
        svg("title", {}, `${entries[segment].text}: ${count(n)} (${percent(n / total, 1)})`),
        svg("rect", { x: left, y: y - LINE / 2 + 2, width: right - left, height: LINE - 4, fill: color }),
        right - left >= LABELED && svg("text", { ...label, fill: inkOn(color) }, percent(n / total)),
      );
    });
  };
  const frame = {
    width,
    height: LINE * column.bins.length,
    x: { domain: [0, 1], format: percent, title: "Share of the sample's rows" },
    y: { names: column.bins },
  };
  return arrange([
    plot(frame, (x, y) => sampleRows(session, column).map((rows, sample) => bar(rows, y(sample), x))),
    swatchLegend(entries, width),
  ]);
}

function figures(session: Session, column: Column): HTMLElement {
  const head = ["Sample", "Rows", ...session.segments.map((segment) => segmentTag(session, segment))];
  const lines = sampleRows(session, column).map((rows, sample) => [
    column.bins[sample],
    count(sum(rows)),
    ...rows.map((n) => percent(n / (sum(rows) || 1), 1)),
  ]);
  return table("Each sample's share in each segment", head, lines, range(1, head.length));
}

export function samplesSection(session: Session, reveal: () => void): Section | null {
  const index = session.report.columns.findIndex((column) => column.is_sample);
  if (index < 0) return null;
  const column = session.report.columns[index];
  const title = "Segments by sample";
  const { element, redraw } = responsive((width) => show(chart(session, column, width), title));
  const shares = h("div", { test: "sample-shares" });
  session.watch(["partition", "names"], () => {
    redraw();
    fill(shares, figures(session, column));
  });
  const colorMap = () => {
    session.set({ layer: columnKey(index) });
    reveal();
  };
  const tools = [
    button("Color the map by sample", colorMap, { test: "color-by-sample" }),
    pictureButtons("samples", () => chart(session, column, 900)),
  ];
  const lead = "Each file is a sample. Which file a row came from played no part in forming the segments.";
  return section(
    { id: "samples", link: "Samples", title, lead, tools },
    h(
      "figure",
      { class: "panel stack" },
      element,
      h("details", { class: "screen-only" }, h("summary", {}, "The shares in figures"), shares),
    ),
  );
}
