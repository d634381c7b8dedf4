/** The panel beside the map: the topics, a list of documents, or the one that is being read. */

import { sum } from "d3-array";
import { button } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { count, percent, plural, shorten } from "../shared/format";
import type { Found } from "./finder";
import type { Library } from "./library";
import { chips, firstMatch, headed, header, marked, topicTag, unseenMatch } from "./parts";
import { reader } from "./reader";
import type { Answer, Entry } from "./report";

const PAGE = 30;
const SNIPPET = 170;

/** The start of a text, or the place where it first matches. */
function snippet(body: string, found: Found | null): string {
  const first = firstMatch(body, found);
  const start = first > SNIPPET / 2 ? Math.min(first, body.indexOf(" ", first - 50) + 1 || first) : 0;
  const line = body.slice(start, start + 3 * SNIPPET).replace(/\s+/g, " ");
  return (start ? "…" : "") + (line.length > SNIPPET ? shorten(line, SNIPPET).replace(/ \S*$/, "…") : line);
}

function item(library: Library, entry: Entry, point: (unit: number) => void): HTMLElement {
  const [heading, body] = headed(entry.text);
  const { found } = library.state;
  const score = entry.score !== undefined && h("span", {}, `${percent(entry.score)} alike`);
  const content = [
    heading && h("b", { dir: "auto" }, marked(heading, found)),
    h("span", { test: "snippet", dir: "auto" }, marked(snippet(body, found), found)),
    unseenMatch(entry, found),
    h("span", { class: "source" }, h("span", { test: "name" }, shorten(entry.name, 120)), score),
  ];
  const [show, hide] = [() => point(entry.unit), () => point(-1)];
  const pointing = { onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide };
  const open = () => library.set({ open: entry });
  return h("li", {}, button(content, open, { test: "document", "data-id": entry.id, ...pointing }));
}

function list(library: Library, entries: Entry[], point: (unit: number) => void): Child {
  const items = h("ul", { class: "shelf-list" });
  const extend = () => {
    const shown = items.children.length;
    items.append(...entries.slice(shown, shown + PAGE).map((entry) => item(library, entry, point)));
    more.hidden = shown + PAGE >= entries.length;
  };
  const more = button("Show more", extend, { class: "more", test: "more" });
  extend();
  return [items, more];
}

function topics(library: Library): Child {
  const { topics, hits } = library.report;
  const rows = topics.map(({ keywords, size }, topic) => {
    const content = [
      h(
        "span",
        { class: "apart" },
        h("b", {}, topicTag(library.report, topic)),
        h("span", { class: "muted numeric" }, `${count(size)} · ${percent(size / sum(hits))}`),
      ),
      h("span", { class: "muted under-tag" }, keywords.slice(3).join(", ")),
    ];
    return h(
      "li",
      {},
      button(content, () => library.select(library.unitsOf(topic)), { test: "topic" }),
    );
  });
  const hint = h("p", { class: "muted small" }, "Pick a topic, or a unit of the map, to list its documents.");
  return [
    h("header", {}, h("h3", { test: "shelf-title" }, plural(topics.length, "topic")), hint),
    h("ul", { class: "shelf-list" }, rows),
  ];
}

/** The topic of the selection if it has only one, and the keywords of a unit or of a whole topic. */
function about(library: Library, units: number[]): Child {
  const { report } = library;
  const topic = report.unit_topics[units[0]];
  if (!units.length || units.some((unit) => report.unit_topics[unit] !== topic)) return null;
  const whole = library.selectedTopic() === null ? [] : report.topics[topic].keywords;
  const keywords = units.length === 1 ? report.unit_keywords[units[0]] : whole;
  return [topicTag(report, topic), keywords.length > 0 && chips(keywords, (word) => library.find(word))];
}

function matches(library: Library, point: (unit: number) => void): Child {
  const { selection, found, query } = library.state;
  const [entries, units] = [library.matching(), [...selection]];
  const hits = found?.hits ?? library.report.hits;
  const total = Math.max(entries.length, units.length ? sum(units, (unit) => hits[unit]) : sum(hits));
  const place = units.length === 1 ? `unit ${units[0]}` : plural(units.length, "unit");
  const title = [
    found?.bound === "at most" && total > 0 && "Up to",
    found?.bound === "at least" && "At least",
    plural(total, "document"),
    found && `with ${found.sought}`,
    units.length > 0 && `in ${place}`,
  ];
  const remarks = [
    found?.unknown.length && `No document holds ${found.unknown.map((word) => `“${word}”`).join(" or ")}.`,
    found?.bound === "at least" && "A phrase is sought only in the text that this page holds.",
    total > entries.length &&
      `This page lists ${count(entries.length)} of them, the most typical of their units.`,
  ].map((remark) => !!remark && h("p", { class: "muted small", test: "remark" }, remark));
  const close = () => (units.length ? library.select([]) : library.find(""));
  const complete = (word: string) => library.find(query.replace(/\S+\s*$/, word));
  const longer =
    !units.length && !!found?.completions.length && chips(found.completions, complete, "completions");
  return [
    header(title.filter(Boolean).join(" "), close, about(library, units), remarks, longer),
    list(library, entries, point),
  ];
}

function nearest(
  library: Library,
  { unit, unknown, documents }: Answer,
  point: (unit: number) => void,
): Child {
  const place =
    unit < 0
      ? "Its words are too rare or too common to give it a place on the map."
      : `It lands on unit ${unit}.`;
  const passed = unknown.length > 0 && ` Not in any document: ${shorten(unknown.join(", "), 120)}`;
  const remark = h("p", { class: "muted small", test: "remark" }, place, passed);
  const title = `${plural(documents.length, "document")} nearest to your passage`;
  return [
    header(title, () => library.select([]), about(library, unit < 0 ? [] : [unit]), remark),
    list(library, documents, point),
  ];
}

/** `point` marks on the map the unit of the document under the pointer. */
export function shelf(library: Library, point: (unit: number) => void): HTMLElement {
  const listing = h("div", { class: "shelf-page", test: "shelf" });
  const reading = h("div", { class: "shelf-page", test: "reader", tabindex: -1 });
  library.watch(["selection", "found", "answer"], () => {
    const { selection, found, answer } = library.state;
    if (answer) fill(listing, nearest(library, answer, point));
    else fill(listing, selection.size || found ? matches(library, point) : topics(library));
    listing.scrollTop = 0;
  });
  document.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && !defaultPrevented && reading.isConnected && library.state.open)
      library.set({ open: null });
  });
  let opener: HTMLElement | null = null;
  library.watch(["open"], () => {
    const { open } = library.state;
    const returning = reading.contains(document.activeElement);
    if (open) opener = document.activeElement as HTMLElement;
    fill(reading, open && reader(library, open));
    [reading.hidden, listing.inert] = [!open, !!open];
    reading.scrollTop = 0;
    const first = reading.querySelector<HTMLElement>(".full-text mark")?.offsetTop ?? 0;
    if (first > reading.clientHeight - 40) reading.scrollTop = first - reading.clientHeight / 3;
    if (open || returning) (open ? reading : opener)?.focus({ preventScroll: true });
  });
  return h("aside", { class: "panel shelf", "aria-label": "Documents" }, listing, reading);
}
