/** The rows that the report holds: as a table, as a download, and a sentence that says which they are. */

import { range } from "d3-array";
import { badge, button, foldable, icon, table } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { downloadCsv } from "../shared/download";
import { count, plural } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Findings, Report, Sample } from "./report";
import type { Session } from "./session";

const ROWS_SHOWN = 8;
const MOST_ROWS = 200;
/** Of a wider table, the rest are shown on request. */
const COLUMNS_SHOWN = 200;

export function heldRows({ n_rows }: Report, { index }: Sample): string {
  return index.length >= n_rows ? "every row" : `a sample of ${plural(index.length, "row")}`;
}

export function holdings(report: Report): string {
  const { sample } = report;
  if (!sample) return "This report holds summaries by unit, and no rows of the table.";
  const without = sample.withheld.length
    ? ` Columns left out of the rows: ${sample.withheld.join(", ")}.`
    : "";
  const blank = sample.is_blanked ? " A cell that could not be read as a number or a date is empty." : "";
  return `This report holds summaries by unit, and ${heldRows(report, sample)} of the table.${without}${blank}`;
}

/** The heading of a column of the sample, and a function that gives its cells with codes put into words. */
export function cellReader(
  { columns }: Report,
  sample: Sample,
  place: number,
): [string, (row: number) => string] {
  const column = columns.find(({ name }) => name === sample.names[place]);
  const words = new Map(column?.values.map((value, bin) => [value, column.bins[bin]]));
  const read = (row: number) => {
    const cell = sample.cells[place][row] ?? "–";
    return words.get(cell) ?? cell;
  };
  return [column?.label ?? sample.names[place], read];
}

/** A row by its position in the table and its unit, with any cells that go before its own. */
interface Line {
  index: number;
  unit: number;
  lead: Child[];
}

/** Shows each row's own cells too, if the report holds rows. */
function rowTable(session: Session, head: string[], lines: Line[], most = COLUMNS_SHOWN): HTMLElement {
  const { report, segments } = session;
  const { sample } = report;
  const readers = sample ? sample.names.slice(0, most).map((_, i) => cellReader(report, sample, i)) : [];
  const places = new Map(Array.from(sample?.index ?? [], (index, row) => [index, row]));
  const cells = ({ index, unit, lead }: Line) => {
    const segment = session.segmentOf(unit);
    const own = readers.map(([, read]) => read(places.get(index) ?? -1));
    const explain = () => session.set({ row: { text: `${index + 1}`, key: null } });
    const title = "Why is this row in its segment?";
    const number = sample?.reasons
      ? button(count(index + 1), explain, { class: "link", title, test: "why" })
      : count(index + 1);
    return [number, ...(segment ? [badge(segment.number)] : []), ...lead, ...own];
  };
  const heads = ["Row", ...(segments.length ? ["Segment"] : []), ...head, ...readers.map(([label]) => label)];
  const box = table("Rows", heads, lines.map(cells));
  box.classList.add("rows");
  // On paper a row is a paragraph, in which each cell carries its heading.
  for (const cell of box.querySelectorAll("td")) cell.dataset.heading = heads[cell.cellIndex];
  const total = sample?.names.length ?? 0;
  if (total <= most) return box;
  const showAll = () => element.replaceWith(rowTable(session, head, lines, total));
  const words = `These are the first ${most} of ${count(total)} columns. `;
  const element = h(
    "div",
    {},
    box,
    h("p", { class: "muted small" }, words, button("Show all", showAll, { class: "link screen-only" })),
  );
  return element;
}

function saveRows(session: Session, sample: Sample, rows: number[]): void {
  const ours = ["row", ...(session.segments.length ? ["segment", "segment_name"] : []), "unit"];
  const taken = new Set([...sample.names, ...sample.withheld].map((name) => name.toLowerCase()));
  const free = (name: string): string => (taken.has(name) ? free(`somscape_${name}`) : name);
  const head = [...sample.names, ...ours.map(free)];
  const line = (row: number) => {
    const segment = session.segmentOf(sample.unit[row]);
    const own = sample.cells.map((cells) => cells[row]);
    return [
      ...own,
      sample.index[row] + 1,
      ...(segment ? [segment.number, session.nameOf(segment)] : []),
      sample.unit[row],
    ];
  };
  downloadCsv("selected-rows.csv", [head, ...rows.map(line)]);
}

/** The typical rows of a selected segment come first, and then those nearest their units. */
function inOrder(session: Session, sample: Sample, rows: number[]): number[] {
  const typical = new Set(session.selectedSegment?.typical);
  const rank = (row: number) => (typical.has(sample.index[row]) ? -1 : sample.distance[row]);
  return rows.toSorted((a, b) => rank(a) - rank(b));
}

export function selectedRows(session: Session, sample: Sample): HTMLElement {
  const element = h("div", { class: "stack screen-only", test: "selected-rows" });
  session.watch(["selection", "partition"], () => {
    const { selection } = session.state;
    const rows = range(sample.index.length).filter((row) => selection.has(sample.unit[row]));
    element.hidden = !rows.length;
    const ordered = inOrder(session, sample, rows).slice(0, MOST_ROWS);
    const sampled = sample.index.length < session.report.n_rows;
    const title = h("h3", {}, plural(rows.length, "selected row"), sampled && " in the report's sample");
    const save = button([icon("download"), "Rows as CSV"], () => saveRows(session, sample, rows), {
      test: "download-rows",
    });
    const noun = rows.length > MOST_ROWS ? "listed rows" : "rows";
    const lines = ordered.map((row) => ({
      index: sample.index[row],
      unit: sample.unit[row],
      lead: [sample.unit[row]],
    }));
    const list = foldable(lines.length, ROWS_SHOWN, noun, (shown) =>
      rowTable(session, ["Unit"], lines.slice(0, shown)),
    );
    fill(element, h("div", { class: "spread" }, title, save), list.element);
  });
  return element;
}

export function unusualSection(session: Session, { unusual }: Findings, reveal: () => void): Section | null {
  if (!unusual.length) return null;
  const label = (name: string) =>
    session.report.columns.find((column) => column.name === name)?.label ?? name;
  const line = ({ index, unit, score, columns }: Findings["unusual"][number]) => {
    const explore = () => {
      session.pick([unit]);
      reveal();
    };
    const link = button(String(unit), explore, {
      class: "link",
      title: "Show this unit on the map",
      test: "show-unit",
    });
    return {
      index,
      unit,
      lead: [link, h("b", {}, `${score?.toFixed(1) ?? "∞"}×`), h("b", {}, columns.map(label).join(", "))],
    };
  };
  const list = foldable(unusual.length, ROWS_SHOWN, "unusual rows", (shown) =>
    rowTable(session, ["Unit", "Distance", "Set apart by"], unusual.slice(0, shown).map(line)),
  );
  session.watch(["partition"], list.redraw);
  const words = "The rows that fit the map worst, with their distance from it in multiples of the usual one.";
  return section({ id: "unusual", link: "Unusual rows", title: "Unusual rows", lead: words }, list.element);
}
