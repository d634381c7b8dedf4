/** The word category map. */

import { max } from "d3-array";
import { interpolateRgb } from "d3-interpolate";
import { interact } from "../map/interact";
import type { Label } from "../map/labels";
import { center, unitCount } from "../map/tiling";
import { MapView } from "../map/view";
import { zoomable } from "../map/zoom";
import { EMPTY, segmentColor } from "../shared/colors";
import { button, pictureButtons } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { plural } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Library } from "./library";
import { chips } from "./parts";
import type { WordMap } from "./report";

const LEAD =
  "Words that stand between like words share a unit, so each unit is a category: names, verbs of saying, months.";
const MOST_CHIPS = 300;

/** The words of each unit that has any. Both the units and their words come commonest first. */
function categories({ words, units }: WordMap, vocabulary: string[]): Map<number, string[]> {
  const members = new Map<number, string[]>();
  for (let i = 0; i < words.length; i++) {
    if (!members.has(units[i])) members.set(units[i], []);
    members.get(units[i])?.push(vocabulary[words[i]]);
  }
  return members;
}

const intro = (title: string, hint: string) => [h("h3", {}, title), h("p", { class: "muted small" }, hint)];

const wordList = (words: string[], find: (word: string) => void) =>
  h(
    "header",
    {},
    intro(plural(words.length, "word"), "Press one to find it on the document map."),
    chips(words.slice(0, MOST_CHIPS), find),
  );

function largest(members: Map<number, string[]>, pick: (units: number[]) => void): Child {
  const rows = [...members]
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, 20)
    .map(([unit, words]) =>
      h(
        "li",
        {},
        button(words.slice(0, 6).join(", "), () => pick([unit])),
      ),
    );
  const header = h(
    "header",
    {},
    intro("The largest categories", "Pick one, or any unit of the map, to list its words."),
  );
  return [header, h("ul", { class: "shelf-list" }, rows)];
}

/** `reveal` scrolls to the document map. */
export function categoriesSection(library: Library, map: WordMap, reveal: () => void): Section {
  const members = categories(map, library.finder.words);
  const wordsOf = (unit: number) => members.get(unit) ?? [];
  const fullest = max(members.values(), (words) => words.length) ?? 1;
  const tint = (unit: number) =>
    interpolateRgb("#fff", segmentColor(0))(0.1 + 0.6 * Math.sqrt(wordsOf(unit).length / fullest));
  const labels = [...members].flatMap(([unit, words]): Label[] => [
    { at: center(map.tiling, unit), text: words[0], size: 11, zoom: [0, 3.5] },
    {
      at: center(map.tiling, unit),
      text: words.slice(0, 2).join(", "),
      zoom: [3.5, Number.POSITIVE_INFINITY],
    },
  ]);
  const view = new MapView(`The map of words, in ${plural(unitCount(map.tiling), "unit")}.`, "word-map");
  view.draw({ tiling: map.tiling, color: (unit) => (members.has(unit) ? tint(unit) : EMPTY), labels }, true);

  const listing = h("div", { class: "shelf-page", test: "category" });
  const find = (word: string) => {
    library.find(word);
    reveal();
  };
  const pick = (units: number[]) => {
    view.select(new Set(units));
    fill(listing, units.length ? wordList(units.flatMap(wordsOf), find) : largest(members, pick));
    listing.scrollTop = 0;
  };
  interact(view, { pick, tooltip: (unit) => wordsOf(unit).slice(0, 12).join(", ") || "No words" });
  library.watch(["found"], () => {
    const sought = library.state.found?.words;
    pick(
      [...members.keys()].filter((unit) => (sought ? wordsOf(unit).some((word) => sought.has(word)) : false)),
    );
  });

  const caption = h(
    "p",
    { class: "small muted" },
    "The deeper the color, the more words. Each unit shows its commonest.",
  );
  const stage = h(
    "figure",
    { class: "panel sheet" },
    view.element,
    h("figcaption", { class: "apart" }, caption, zoomable(view).controls),
  );
  const body = h(
    "div",
    { class: "beside" },
    stage,
    h("aside", { class: "panel shelf", "aria-label": "Words" }, listing),
  );
  return section(
    {
      id: "words",
      link: "Words",
      title: "Word categories",
      lead: LEAD,
      tools: pictureButtons("words", () => view.drawing()),
    },
    body,
  );
}
