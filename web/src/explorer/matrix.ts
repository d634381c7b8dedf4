/** Segments against columns. */

import { range } from "d3-array";
import { segmentColor } from "../shared/colors";
import { foldable, table } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import { isPrinting } from "../shared/print";
import { type Section, section } from "../shared/shell";
import { histogram } from "./histogram";
import { columnKey } from "./layers";
import { rankedColumns, segmentTag } from "./pictures";
import { binEnds, type Profile } from "./profile";
import type { Column, Segment } from "./report";
import type { Session } from "./session";

const ROWS = 10;
/** As many segments as stand side by side on paper. */
const PRINTED_SEGMENTS = 5;

/** A number from 0 to 100 on a ground that darkens with it. */
export function score(value: number): HTMLElement {
  const style = { "--strength": `${Math.round(value)}%` };
  return h(
    "span",
    { class: value >= 55 ? "score strong" : "score", test: "significance", title: "Significance", style },
    Math.round(value),
  );
}

const caption = (text: string, ...rest: Child[]) => h("div", { class: "caption" }, h("span", {}, text), rest);

function cell(session: Session, column: Column, segment: Segment): Child {
  const profile = session.profileOf(segment);
  const significance = segment.significance[session.report.columns.indexOf(column)];
  return h(
    "div",
    { class: significance < 10 ? "cell weak" : "cell" },
    histogram(column, session.whole, profile, segmentColor(segment.number)),
    caption(profile.summary(column, session.whole), score(significance)),
  );
}

/** For the table as a whole, the ends of the histogram's axis, or a category's commonest level. */
function overview(column: Column, whole: Profile): string {
  if (column.kind === "category" || column.bins.length < 2) return whole.summary(column);
  return `${binEnds(column, 0)[0]} to ${binEnds(column, column.bins.length - 1).at(-1)}`;
}

function rowHead(session: Session, column: Column, reveal: () => void): Child {
  const index = session.report.columns.indexOf(column);
  const importance = Math.round(session.state.partition?.importance[index] ?? 0);
  const onclick = () => {
    session.set({ layer: columnKey(index) });
    reveal();
  };
  return [
    h(
      "button",
      { type: "button", class: "column-name", title: "Color the map by this column", onclick },
      column.label,
    ),
    h(
      "div",
      { class: "importance", title: "How well the segments account for this column, from 0 to 100" },
      h("span", { class: "meter" }, h("span", { style: { width: `${importance}%` } })),
      importance,
    ),
    column.role !== "input" && h("div", { class: "muted small" }, "not used to map"),
  ];
}

export function matrixSection(session: Session, reveal: () => void): Section {
  const { whole, report } = session;
  const part = (segments: Segment[], shown: number) => {
    const line = (column: Column) => [
      rowHead(session, column, reveal),
      h("div", { class: "cell" }, histogram(column, whole), caption(overview(column, whole))),
      ...segments.map((segment) => cell(session, column, segment)),
    ];
    const head = ["Column and importance", "All rows", ...segments.map((each) => segmentTag(session, each))];
    const box = table("Segments against columns", head, rankedColumns(session).slice(0, shown).map(line));
    box.classList.add("matrix");
    box.style.setProperty("--segments", String(segments.length));
    return box;
  };
  const matrix = foldable(report.columns.length, ROWS, "columns", (shown) => {
    const { segments } = session;
    const parts = isPrinting() ? Math.ceil(segments.length / PRINTED_SEGMENTS) : 1;
    const across = Math.ceil(segments.length / parts);
    return range(0, segments.length, across).map((first) =>
      part(segments.slice(first, first + across), shown),
    );
  });
  session.watch(["partition", "names"], matrix.redraw);
  const lead =
    "Each segment's rows in color, over the whole table in gray. The number is the significance: " +
    "0 where the segment is like the rest, 100 where this column alone tells them apart.";
  return section(
    { id: "profiles", link: "Profiles", title: "What marks each segment", lead },
    matrix.element,
  );
}
