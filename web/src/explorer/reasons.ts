/** One row: why it is in its segment, and not in the runner-up. */

import { max, range } from "d3-array";
import { segmentColor } from "../shared/colors";
import { button, select, table } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { count, percent } from "../shared/format";
import { goTo, type Section, section } from "../shared/shell";
import { segmentTag } from "./pictures";
import type { Findings, Reasons, Sample, Segment } from "./report";
import { cellReader } from "./rows";
import type { Session } from "./session";

/** A row's place in a sample. */
type Found = [sample: Sample, row: number];

function reasonTable(session: Session, [sample, row]: Found, reasons: Reasons, pair: Segment[]): HTMLElement {
  const width = reasons.columns.length / sample.index.length;
  const places = range(row * width, (row + 1) * width).filter((at) => reasons.percents[at]);
  const longest = max(places, (at) => Math.abs(reasons.percents[at])) ?? 1;
  const line = (at: number) => {
    const name = reasons.names[reasons.columns[at]];
    const column = session.report.columns.find((each) => each.name === name);
    const lead = reasons.percents[at];
    const favored = pair[lead > 0 ? 0 : 1].number;
    const style = { width: `${(100 * Math.abs(lead)) / longest}%`, background: segmentColor(favored) };
    return [
      h("b", {}, column?.label ?? name),
      sample.names.includes(name)
        ? cellReader(session.report, sample, sample.names.indexOf(name))[1](row)
        : "–",
      [`${Math.abs(lead)}% for ${favored}`, h("span", { class: "meter" }, h("span", { style }))],
      ...pair.map((segment) => column && session.profileOf(segment).summary(column)),
    ];
  };
  const head = ["Column", "This row", "Weight", ...pair.map((segment) => segmentTag(session, segment))];
  return table("What places the row", head, places.map(line));
}

/** `areCurrent` says whether the reasons were worked out for the segments on show. */
function explanation(session: Session, found: Found, areCurrent: boolean): Child {
  const [{ index, unit, reasons }, row] = found;
  const name = `Row ${count(index[row] + 1)}`;
  const segment = session.segmentOf(unit[row]);
  if (!segment) return h("p", {}, `${name} has no values, and so no segment.`);
  const words = [`${name} is in `, segmentTag(session, segment)];
  const rival = areCurrent && session.segments[reasons?.runners_up[row] ?? -1];
  if (!rival || !reasons) {
    const why = !areCurrent && "The report holds the reasons only for the segments that it was made with.";
    return [h("p", {}, words), h("p", { class: "muted" }, why)];
  }
  const margin = `The margin is ${percent(reasons.margins[row])}, where 0% is on the border between the two.`;
  return [
    h("p", {}, words, ", and the runner-up is ", segmentTag(session, rival)),
    h("p", { class: "muted" }, margin),
    reasonTable(session, found, reasons, [segment, rival]),
  ];
}

function findHeld(sample: Sample, text: string, key: string | null): Found {
  const matches = (row: number) =>
    key ? sample.cells[sample.names.indexOf(key)][row] === text : `${sample.index[row] + 1}` === text;
  const rows = range(sample.index.length).filter(matches);
  if (rows.length > 1) throw new Error(`${rows.length} rows have this ${key}.`);
  if (!rows.length) throw new Error("This report does not hold that row.");
  return [sample, rows[0]];
}

export function reasonsSection(session: Session, findings: Findings): Section | null {
  const { sample } = session.report;
  if (!sample?.reasons) return null;
  const server = session.editor?.server;
  const result = h("div", { class: "stack", role: "status", test: "reasons" });
  let asked = 0;
  const explain = async () => {
    const { row, partition, kept } = session.state;
    const turn = ++asked;
    if (!row || kept === "saving") return;
    const text = row.key ? row.text : row.text.replace(/[,\s]/g, "");
    const isChosen = partition === findings.partitions[findings.chosen];
    const find = async (): Promise<Found> =>
      server ? [await server.findRow(text, row.key), 0] : findHeld(sample, text, row.key);
    const content = await find().then(
      (found) => explanation(session, found, kept === "studio" || isChosen),
      (error: Error) => h("p", { class: "warning" }, error.message),
    );
    if (turn === asked) fill(result, content);
  };
  const keys = findings.readings.filter(
    ({ name, kind }) => kind === "identifier" && (server || sample.names.includes(name)),
  );
  const options = keys.map(({ name, label }): [string, string] => [name, label]);
  const by = select([["", "Row number"], ...options], "", () => box.focus(), {
    "aria-label": "Find by",
    test: "row-key",
  });
  const ask = () => session.set({ row: { text: box.value.trim(), key: by.value || null } });
  const box = h("input", {
    "aria-label": "The row to find",
    test: "row-box",
    onkeydown: ({ key }) => key === "Enter" && ask(),
  });
  const tools = h("div", { class: "tools" }, by, box, button("Explain", ask, { test: "explain-row" }));
  const lead =
    "Why a row is in its segment and not the next nearest. These columns have the largest parts in that difference.";
  const made = section(
    { id: "row", link: "One row", title: "One row", lead },
    h("div", { class: "stack" }, tools, result),
  );
  made.element.classList.add("screen-only");
  session.watch(["row", "partition", "names", "kept"], explain);
  session.watch(["row"], () => {
    const { row } = session.state;
    if (!row) return;
    box.value = row.text;
    by.value = row.key ?? "";
    if (!made.element.contains(document.activeElement)) goTo(made.element);
  });
  return made;
}
