/** The rows that the report holds: as a table, as a download, and a sentence that says which they are. */

import { range } from "d3-array";
import { badge, button, foldable, icon, table } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { downloadCsv } from "../shared/download";
import { count, number, plural, shorten } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Findings, Report, Sample } from "./report";
import type { Session } from "./session";

const [ROWS_SHOWN, MOST_ROWS, MOST_COLUMNS] = [8, 200, 60];

export function holdings({ sample, n_rows }: Report): string {
  if (!sample) return "This report holds summaries by unit, and no rows of the table.";
  const held = sample.index.length;
  const rows =
    held >= n_rows
      ? `all ${plural(held, "row")}`
      : `a sample of ${count(held)} of the ${plural(n_rows, "row")}`;
  const without = sample.withheld.length ? ` Left out of them: ${sample.withheld.join(", ")}.` : "";
  return `This report holds summaries by unit, and ${rows}.${without}`;
}

/** The heading of a column of the sample, and a function that gives its cells with codes put into words. */
function reader({ columns }: Report, sample: Sample, place: number): [string, (row: number) => string] {
  const column = columns.find(({ name }) => name === sample.names[place]);
  const words = new Map(column?.values.map((value, bin) => [value, column.bins[bin]]));
  const read = (row: number) => {
    const cell = sample.cells[place][row] ?? "";
    return shorten(words.get(cell) ?? cell, 60);
  };
  return [column?.label ?? sample.names[place], read];
}

/** `rows` are positions in the sample. `lead` gives the cells that go before the table's own. */
function rowTable(
  session: Session,
  sample: Sample,
  rows: number[],
  head: string[],
  lead: (row: number) => Child[],
) {
  const readers = range(Math.min(sample.names.length, MOST_COLUMNS)).map((i) =>
    reader(session.report, sample, i),
  );
  const line = (row: number) => {
    const segment = session.segmentOf(sample.unit[row]);
    const own = readers.map(([, read]) => read(row));
    return [
      count(sample.index[row] + 1),
      ...(session.segments.length ? [segment && badge(segment.number)] : []),
      ...lead(row),
      ...own,
    ];
  };
  const heads = [
    "Row",
    ...(session.segments.length ? ["Segment"] : []),
    ...head,
    ...readers.map(([label]) => label),
  ];
  const box = table("Rows", heads, rows.map(line));
  box.classList.add("rows");
  return box;
}

function saveRows(session: Session, sample: Sample, rows: number[]): void {
  const ours = ["row", "unit", ...(session.segments.length ? ["segment", "segment_name"] : [])];
  const head = [
    ...sample.names,
    ...ours.map((name) => (sample.names.includes(name) ? `somscape_${name}` : name)),
  ];
  const line = (row: number) => {
    const segment = session.segmentOf(sample.unit[row]);
    const own = sample.cells.map((cells) => cells[row]);
    return [
      ...own,
      sample.index[row] + 1,
      sample.unit[row],
      ...(segment ? [segment.number, session.nameOf(segment)] : []),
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
    const noun = rows.length > MOST_ROWS ? "most typical rows" : "rows";
    const list = foldable(ordered.length, ROWS_SHOWN, noun, (shown) =>
      rowTable(session, sample, ordered.slice(0, shown), ["Unit"], (row) => [sample.unit[row]]),
    );
    fill(element, h("div", { class: "spread" }, title, save), list.element);
  });
  return element;
}

export function unusualSection(session: Session, { unusual }: Findings, reveal: () => void): Section | null {
  const { sample, columns } = session.report;
  if (!sample || !unusual.length) return null;
  const indices = Array.from(sample.index);
  const reasons = new Map(unusual.map((row) => [indices.indexOf(row.index), row]));
  reasons.delete(-1);
  const label = (name: string) => columns.find((column) => column.name === name)?.label ?? name;
  const lead = (row: number) => {
    const { score, unit, columns } = reasons.get(row) as Findings["unusual"][number];
    const explore = () => {
      session.pick([unit]);
      reveal();
    };
    const link = button(String(unit), explore, {
      class: "link",
      title: "Show this unit on the map",
      test: "show-unit",
    });
    return [link, h("b", {}, `${number(score)}×`), h("b", {}, columns.map(label).join(", "))];
  };
  const list = foldable(reasons.size, ROWS_SHOWN, "unusual rows", (shown) =>
    rowTable(
      session,
      sample,
      [...reasons.keys()].slice(0, shown),
      ["Unit", "Distance", "Set apart by"],
      lead,
    ),
  );
  session.watch(["partition"], list.redraw);
  const words = "The rows that fit the map worst, with their distance from it in multiples of the usual one.";
  return section({ id: "unusual", link: "Unusual rows", title: "Unusual rows", lead: words }, list.element);
}
