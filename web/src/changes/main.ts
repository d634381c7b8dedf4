/** The page of `somscape apply --report`. */

import { sum } from "d3-array";
import { foldable, pictureButtons } from "../shared/controls";
import { type Child, fill, h, responsive } from "../shared/dom";
import { arrange, type Drawing, heading, show } from "../shared/figure";
import { percent, plural } from "../shared/format";
import { start } from "../shared/payload";
import { type Section, section, shell } from "../shared/shell";
import { mapSection } from "./atlas";
import type { Changes, Column } from "./changes";
import { columnChart, outcomeChart, sharesChart } from "./charts";
import { movesSection } from "./moves";
import "./changes.css";

const SHOWN_COLUMNS = 6;

function panel(name: string, title: string, draw: (width: number) => Drawing, caption?: Child): HTMLElement {
  const buttons = pictureButtons(name, () => arrange([heading(title, 720), draw(720)]));
  return h(
    "figure",
    { class: "panel stack", test: name },
    h("div", { class: "titled" }, h("h3", {}, title), buttons),
    caption ? h("figcaption", { class: "muted small" }, caption) : null,
    responsive((width) => show(draw(width), title)).element,
  );
}

function overview({ title, before, now, headlines, segments }: Changes): Section {
  const rows = (when: "before" | "now") =>
    plural(
      sum(segments, (segment) => segment[when]),
      "row",
    );
  const element = h(
    "section",
    { id: "segments", test: "segments", tabindex: -1, class: "stack" },
    h(
      "div",
      {},
      h("h1", {}, title),
      h("p", { class: "lead" }, `Before: ${before}, ${rows("before")}. Now: ${now}, ${rows("now")}.`),
    ),
    h(
      "ul",
      { class: "headlines", test: "headlines" },
      headlines.map((line) => h("li", {}, line)),
    ),
    panel("shares", "The segments' shares", (width) => sharesChart(segments, width)),
  );
  return { id: "segments", link: "Segments", element };
}

function outcomesSection({ outcomes, segments }: Changes): Section | null {
  if (!outcomes.length) return null;
  const lead =
    "Each segment's figure with its 95% interval. Where the two intervals overlap much, the change may be chance.";
  const panels = outcomes.map((outcome) =>
    panel("outcome", outcome.title, (width) => outcomeChart(outcome, segments, width)),
  );
  return section(
    { id: "outcomes", link: "Outcomes", title: "Outcomes", lead },
    h("div", { class: "panels wide" }, panels),
  );
}

function columnsSection({ columns, n_columns }: Changes): Section {
  const card = (column: Column) =>
    panel("column", column.label, (width) => columnChart(column, width), [
      column.has_drifted ? h("b", {}, `Shift of ${percent(column.shift)}. `) : "No clear shift. ",
      column.summary,
    ]);
  const lead = [
    "A column's shift is the share of rows that would have to change value to restore its earlier histogram.",
    columns.length < n_columns && ` These are ${columns.length} of the ${plural(n_columns, "column")}.`,
  ];
  const cards = foldable(columns.length, SHOWN_COLUMNS, "columns", (shown) =>
    h("div", { class: "panels" }, columns.slice(0, shown).map(card)),
  );
  return section(
    { id: "columns", link: "Columns", title: "The columns that moved most", lead },
    cards.element,
  );
}

start<Changes>((root, changes) => {
  const sections = [overview, outcomesSection, columnsSection, mapSection, movesSection].map((make) =>
    make(changes),
  );
  const notes = changes.notes.map((note) => h("p", {}, note));
  fill(
    root,
    shell(
      sections.filter((part) => part !== null),
      null,
      notes.length > 0 && notes,
    ),
  );
});
