/** The panel beside the map: the profile of whatever is selected. */

import { segmentColor } from "../shared/colors";
import { button, foldable, icon, iconButton } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { downloadCsv } from "../shared/download";
import { number, percent, plural } from "../shared/format";
import { pairs } from "../shared/tooltip";
import { contrast } from "./contrast";
import { regionActions, segmentActions } from "./editing";
import { factList } from "./facts";
import { histogram } from "./histogram";
import { score } from "./matrix";
import { rankedColumns, segmentTag, unitVector } from "./pictures";
import { Profile, spread } from "./profile";
import type { Segment } from "./report";
import type { Session } from "./session";

const COLUMNS = 7;

function invitation(session: Session): Child {
  const entry = (segment: Segment) =>
    button(
      [segmentTag(session, segment), h("span", { class: "muted numeric" }, percent(segment.share))],
      () => session.pick(session.profileOf(segment).units),
      { class: "entry", test: "pick-segment", "data-key": "selection" },
    );
  const keys: [Child, Child][] = [
    ["Add to the selection", "Shift"],
    ["Zoom", "Ctrl and wheel, or + and −"],
    ["By keyboard", "Arrows, Enter, Esc"],
  ];
  return [
    h(
      "div",
      {},
      h("h3", {}, "Question the map"),
      h("p", { class: "muted" }, "Drag a loop round any region to see what marks it, or click a unit."),
    ),
    session.segments.length > 0 && h("div", {}, session.segments.map(entry)),
    h("div", { class: "small keys" }, pairs(keys)),
  ];
}

function header(session: Session, { units, rows }: Profile): HTMLElement {
  const segment = session.selectedSegment;
  const name = units.length === 1 ? session.unitName(units[0]) : plural(units.length, "unit");
  const size = rows ? `${plural(rows, "row")}, ${percent(rows / session.whole.rows)} of all` : "No rows";
  return h(
    "header",
    { class: "spread" },
    h(
      "div",
      {},
      h("h3", { test: "selection-name" }, segment ? segmentTag(session, segment) : name),
      h("p", { class: "muted", test: "selection-size" }, size),
    ),
    iconButton("close", "Clear the selection", () => session.pick([]), {
      test: "clear",
      "data-key": "selection",
    }),
  );
}

function differences(session: Session, profile: Profile): Child {
  const segment = session.selectedSegment;
  const color = segment ? segmentColor(segment.number) : "var(--accent)";
  const { facts, columns } = contrast(session.report.columns, profile, session.whole);
  const line = ({ column, significance }: (typeof columns)[number]) =>
    h(
      "li",
      { test: "difference" },
      h(
        "div",
        {},
        h("div", { test: "difference-name" }, column.label),
        h("div", { class: "muted small" }, profile.summary(column, session.whole)),
      ),
      histogram(column, session.whole, profile, color),
      score(significance),
    );
  const list = foldable(columns.length, COLUMNS, "columns", (shown) =>
    h("ul", { class: "differences" }, columns.slice(0, shown).map(line)),
  );
  return [
    factList((segment?.facts ?? facts).slice(0, 3), color),
    h("h4", {}, "Against all rows"),
    list.element,
  ];
}

function vector(session: Session, profile: Profile): Child {
  const columns = rankedColumns(session);
  const single = profile.units.length === 1;
  const lines = (shown: number): [Child, Child][] =>
    single
      ? unitVector(session, profile.units[0], columns.slice(0, shown))
      : columns.slice(0, shown).map((column) => [column.label, number(profile.mean(column), spread(column))]);
  const list = foldable(columns.length, 2 * COLUMNS, "columns", (shown) => pairs(lines(shown)));
  return [
    h("h4", {}, session.report.findings ? "Mean of its rows" : single ? "Vector" : "Mean of the vectors"),
    h("div", { test: "vector" }, list.element),
  ];
}

function standIn(session: Session, unit: number): HTMLElement {
  const link = button(`unit ${unit}`, () => session.pick([unit]), {
    class: "link",
    test: "stand-in",
    "data-key": "selection",
  });
  return h("p", { class: "muted" }, "The most similar one with rows is ", link, ".");
}

function saveUnits(session: Session, { units }: Profile): void {
  const lines = units.map((unit) => [unit, session.report.hits[unit]]);
  downloadCsv("selected-units.csv", [["unit", "rows"], ...lines]);
}

function actions(session: Session, profile: Profile): Child {
  const { editor, selectedSegment } = session;
  if (!editor || !profile.rows) return null;
  return selectedSegment
    ? segmentActions(session, editor, selectedSegment)
    : regionActions(session, editor, profile);
}

function details(session: Session): Child {
  const { report, state } = session;
  const profile = new Profile(
    report,
    [...state.selection].sort((a, b) => a - b),
  );
  const counted = report.columns.some((column) => column.counts);
  const single = profile.units.length === 1;
  const title = "Join this to the unit column of rows.csv to get every row of the selection";
  const save = button([icon("download"), "Units as CSV"], () => saveUnits(session, profile), {
    title,
    test: "download-units",
  });
  return [
    header(session, profile),
    h("div", { class: "buttons" }, save),
    actions(session, profile),
    (!counted || (single && (profile.rows > 0 || !report.findings))) && vector(session, profile),
    single && !profile.rows && report.stand_ins && standIn(session, report.stand_ins[profile.units[0]]),
    counted && profile.rows > 0 && differences(session, profile),
  ];
}

export function inspector(session: Session): HTMLElement {
  const element = h("aside", {
    class: "panel stack inspector",
    test: "inspector",
    "aria-label": "Selection",
  });
  session.watch(["selection", "partition", "names"], () => {
    const selected = session.state.selection.size > 0;
    element.classList.toggle("screen-only", !selected);
    fill(element, selected ? details(session) : invitation(session));
  });
  return element;
}
