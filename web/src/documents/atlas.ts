/** The document map, with its search box and its panel. */

import { interact } from "../map/interact";
import { MapView } from "../map/view";
import { zoomable } from "../map/zoom";
import { choice, pictureButtons } from "../shared/controls";
import { type Child, fill, h, responsive } from "../shared/dom";
import { arrange, heading, show } from "../shared/figure";
import { count, plural } from "../shared/format";
import type { Coloring, Library } from "./library";
import { topicTag } from "./parts";
import { layerOf, pictureOf } from "./pictures";
import { shelf } from "./shelf";

const COLORINGS: [Coloring, string][] = [
  ["topics", "Topics"],
  ["documents", "Documents"],
  ["distance", "Distance"],
];

function searchBox(library: Library): HTMLElement {
  const label = "Find a keyword";
  const oninput = () => library.find(box.value);
  const box = h("input", {
    type: "search",
    class: "find",
    placeholder: label,
    "aria-label": label,
    test: "keyword",
    oninput,
  });
  library.watch(["query"], () => {
    if (box.value !== library.state.query) box.value = library.state.query;
  });
  return box;
}

function tooltip({ report, state: { found } }: Library, unit: number): Child {
  const held = found ? `${count(found.hits[unit])} of ` : "";
  return [
    h("p", {}, h("b", {}, report.unit_keywords[unit].slice(0, 4).join(", "))),
    h("p", { class: "muted" }, `${held}${plural(report.hits[unit], "document")} in unit ${unit}`),
    topicTag(report, report.unit_topics[unit]),
  ];
}

export function atlas(library: Library): { element: HTMLElement; tools: Child } {
  const view = new MapView(
    "The map. Arrows move between units, Enter selects, Shift adds, Escape clears.",
    "document-map",
  );
  const zooming = zoomable(view, { focus: () => library.focus() });
  interact(view, {
    pick: (units, add) => library.select(units, add),
    tooltip: (unit) => tooltip(library, unit),
  });
  let layer = layerOf(library);
  const legend = responsive((width) => show(layer.legend(Math.min(width, 300)), `Legend: ${layer.title}`));
  const caption = h("p", { class: "small muted", test: "layer-note" });
  const colorings = choice(
    "Color by",
    COLORINGS,
    "topics",
    (coloring) => library.set({ coloring, query: "", found: null }),
    "coloring",
  );
  library.watch(["coloring", "found", "answer", "selection"], () => {
    const { coloring, found, answer } = library.state;
    layer = layerOf(library);
    view.draw(pictureOf(library, layer));
    legend.element.hidden = coloring === "topics" && !found;
    legend.redraw();
    const landing = answer && "The star is your passage, and the colored units hold its nearest documents.";
    fill(caption, landing ?? [layer.title, legend.element.hidden && " Zoom in for finer keywords."]);
  });
  library.watch(["selection", "open"], () => {
    const { selection, open } = library.state;
    view.select(open ? new Set([open.unit]) : selection);
  });
  library.watch(["selection", "open", "answer"], () => {
    const unit = library.focus();
    if (unit >= 0 && view.element.clientWidth)
      view.element.dispatchEvent(new CustomEvent("reveal", { detail: view.pixelOf(unit) }));
  });
  const stage = h(
    "figure",
    { class: "panel sheet" },
    h("div", { class: "tools apart" }, searchBox(library), colorings),
    view.element,
    h(
      "figcaption",
      { class: "apart" },
      h("div", { class: "key", test: "legend" }, legend.element, caption),
      zooming.controls,
    ),
  );
  const exported = () => {
    const map = view.drawing();
    return arrange(
      [
        heading(`${library.report.title}: ${layer.title}`, map.width),
        map,
        layer.legend(Math.min(map.width, 600)),
      ],
      1,
      12,
    );
  };
  const element = h(
    "div",
    { class: "beside" },
    stage,
    shelf(library, (unit) => view.hover(unit)),
  );
  return { element, tools: pictureButtons("map", exported) };
}
