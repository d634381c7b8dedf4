/** One document, open for reading. */

import { button } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import type { Found } from "./finder";
import type { Library } from "./library";
import { firstMatch, headed, header, marked, unseenMatch } from "./parts";
import type { Entry } from "./report";

/** The characters that are laid out at once. A whole book would stall the page. */
const STRETCH = 20_000;
const LEAD = 500;

/** The start of a text, or the stretch with its first match; buttons show more on either side. */
function stretches(body: string, found: Found | null): Child {
  const wordStart = (at: number) =>
    at <= 0 ? 0 : Math.min(body.length, at + body.slice(at, at + 100).search(/\s/) + 1);
  const first = firstMatch(body, found);
  let start = first > STRETCH - LEAD ? wordStart(first - LEAD) : 0;
  let end = wordStart(start + STRETCH);
  const text = h("p", { class: "full-text", test: "text", dir: "auto" });
  const show = (from: number, to: number) => {
    start = from;
    end = to;
    fill(text, marked(body.slice(start, end), found));
    earlier.hidden = start === 0;
    later.hidden = end === body.length;
  };
  const earlier = button("Show earlier text", () => show(wordStart(start - STRETCH), end), {
    class: "more",
    test: "earlier",
  });
  const later = button("Show more text", () => show(start, wordStart(end + STRETCH)), {
    class: "more",
    test: "later",
  });
  show(start, end);
  return [earlier, text, later];
}

export function reader(library: Library, entry: Entry): Child {
  const { name, unit } = entry;
  const [heading, body] = headed(entry.text);
  const { found } = library.state;
  const toUnit = () =>
    library.set({ selection: new Set([unit]), query: "", found: null, answer: null, open: null });
  const place = unit >= 0 && button(`More in unit ${unit}`, toUnit, { class: "link", test: "to-unit" });
  return [
    header(
      marked(heading || name, found),
      () => library.set({ open: null }),
      h("p", { class: "source" }, h("span", {}, heading && name), place),
      unseenMatch(entry, found),
    ),
    stretches(body, found),
  ];
}
