/** The large map, with its controls, its legend, and the profile and rows of the selection. */

import { interact } from "../map/interact";
import { MapView } from "../map/view";
import { zoomable } from "../map/zoom";
import { SCALES, type ScaleName } from "../shared/colors";
import { choice, field, pictureButtons, toggle } from "../shared/controls";
import { fill, h, responsive } from "../shared/dom";
import { arrange, heading, show } from "../shared/figure";
import { shorten } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { inspector } from "./inspector";
import { columnKey, type Layer, layerFor } from "./layers";
import { basePicture, link, mapLabels, sizeByRows } from "./pictures";
import { binName } from "./profile";
import type { Column, Layout } from "./report";
import { selectedRows } from "./rows";
import type { Session } from "./session";

const option = (value: string, text: string) => h("option", { value }, shorten(text, 60));

function levelOptions(session: Session, column: Column, index: number): HTMLElement[] {
  const shares = session.whole
    .counts(column)
    .flatMap((rows, bin) => (rows ? option(columnKey(index, bin), `Share of ${binName(column, bin)}`) : []));
  return [option(columnKey(index), "Commonest value"), ...shares];
}

function layerPicker(session: Session): HTMLElement[] {
  const { measures, columns } = session.report;
  const onchange = (event: Event) => session.set({ layer: (event.target as HTMLSelectElement).value });
  const levels = h("select", { onchange, test: "level" });
  const layers = h(
    "select",
    { onchange, test: "layer" },
    session.state.partition && option("segments", "Segments"),
    h(
      "optgroup",
      { label: "Measures" },
      measures.map(({ key, title }) => option(key, title)),
    ),
    h(
      "optgroup",
      { label: "Columns" },
      columns.map(({ label }, i) => option(columnKey(i), label)),
    ),
  );
  const levelField = field("as", levels);
  session.watch(["layer"], () => {
    const [kind, index] = session.state.layer.split(":");
    const column = kind === "column" ? columns[Number(index)] : undefined;
    layers.value = column ? columnKey(Number(index)) : kind;
    levelField.hidden = column?.kind !== "category";
    if (column?.kind === "category") fill(levels, levelOptions(session, column, Number(index)));
    levels.value = session.state.layer;
  });
  return [field("Color by", layers), levelField];
}

/** Several of these may stand in a page; they stay in step. */
export function scalePicker(session: Session, test: string): HTMLElement {
  const onchange = () => session.set({ scale: select.value as ScaleName });
  const select = h(
    "select",
    { onchange, test },
    Object.entries(SCALES).map(([name, { label }]) => option(name, label)),
  );
  session.watch(["scale"], () => {
    select.value = session.state.scale;
  });
  return field("Scale", select);
}

function overlays(session: Session): HTMLElement {
  const switchFor = (key: "borders" | "labels" | "edges" | "sized", text: string) => {
    const element = toggle(text, session.state[key], (on) => session.set({ [key]: on }), { test: key });
    session.watch([key], () => element.setAttribute("aria-pressed", String(session.state[key])));
    return element;
  };
  const { findings, unit_labels } = session.report;
  return h(
    "div",
    { class: "buttons", role: "group", "aria-label": "Show on the map" },
    findings && switchFor("borders", "Borders"),
    (findings || unit_labels) && switchFor("labels", findings ? "Names" : "Labels"),
    switchFor("edges", "Edges"),
    session.whole.rows > 0 && switchFor("sized", "Size by rows"),
  );
}

function layoutPicker(session: Session): HTMLElement | null {
  const { layouts } = session.report;
  const options = layouts.map((layout): [Layout, string] => [layout, layout.name]);
  const change = (layout: Layout) => session.set({ layout, edges: layout.edges });
  return layouts.length > 1 ? choice("Layout", options, layouts[0], change, "layout") : null;
}

function drawMap(session: Session, view: MapView, layer: Layer): void {
  const { selection, edges, labels, sized } = session.state;
  view.draw({
    ...basePicture(session, layer),
    edges,
    labels: labels ? mapLabels(session) : [],
    size: sized ? sizeByRows(session) : undefined,
    faded: selection.size > 1 ? (unit) => !selection.has(unit) : undefined,
  });
}

export function atlasSection(session: Session): Section {
  let layer = layerFor(session, session.state.layer);
  const view = new MapView(
    "The map. Arrows move between units, Enter selects, Shift adds, Escape clears.",
    "main-map",
  );
  const zooming = zoomable(view, { lasso: true });
  interact(view, { ...link(session, view, () => layer), lasso: () => !zooming.panning() });
  const legend = responsive((width) => show(layer.legend(Math.min(width, 440)), `Legend of ${layer.title}`));
  const [note, scale] = [h("p", { class: "small", test: "layer-note" }), scalePicker(session, "scale")];
  session.watch(["layer", "scale", "partition", "names"], () => {
    layer = layerFor(session, session.state.layer);
    scale.hidden = !layer.graded;
    legend.element.hidden = session.state.layer === "segments";
    fill(note, h("b", {}, layer.title), " ", h("span", { class: "muted" }, layer.note));
    legend.redraw();
  });
  session.watch(["layout"], zooming.reset);
  session.watch(
    ["layer", "scale", "partition", "names", "layout", "borders", "labels", "edges", "sized", "selection"],
    () => drawMap(session, view, layer),
  );

  const exported = () => {
    const map = view.drawing();
    return arrange([heading(layer.title, map.width), map, layer.legend(Math.min(map.width, 600))], 1, 12);
  };
  const stage = h(
    "figure",
    { class: "panel stage" },
    h(
      "div",
      { class: "tools spread" },
      h("div", { class: "tools" }, layerPicker(session)),
      overlays(session),
    ),
    view.element,
    h(
      "figcaption",
      { class: "spread" },
      h("div", { test: "legend" }, legend.element, note),
      h("div", { class: "tools" }, scale, zooming.controls),
    ),
  );
  const { sample } = session.report;
  const tools = [layoutPicker(session), pictureButtons("map", exported)];
  const body = h(
    "div",
    { class: "stack" },
    h("div", { class: "atlas" }, stage, inspector(session)),
    sample && selectedRows(session, sample),
  );
  return section({ id: "map", link: "Map", title: "The map", tools }, body);
}
