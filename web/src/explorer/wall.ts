/** The wall of component planes. */

import { followPointer } from "../map/interact";
import { MapView } from "../map/view";
import { pictureButtons } from "../shared/controls";
import { fill, h, responsive } from "../shared/dom";
import { arrange, type Drawing, heading, show } from "../shared/figure";
import { count } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { scalePicker } from "./atlas";
import { columnKey, layerFor } from "./layers";
import { basePicture, link } from "./pictures";
import { binName } from "./profile";
import type { Report } from "./report";
import type { Session } from "./session";

interface Plane {
  element: HTMLElement;
  drawing: () => Drawing;
}

function plane(session: Session, { column: index, bin }: Report["wall"][number], reveal: () => void): Plane {
  const [key, column] = [columnKey(index, bin), session.report.columns[index]];
  let layer = layerFor(session, key);
  const view = new MapView(layer.title, "plane-map");
  const legend = responsive((width) => show(layer.legend(width), `Legend of ${layer.title}`));
  const value = h("span", { class: "numeric", test: "plane-value" });
  followPointer(view, { ...link(session, view), tooltip: undefined, lasso: () => true });
  let { scale } = session.state;
  session.watch(["scale", "layout"], () => {
    if (scale !== session.state.scale) [scale, layer] = [session.state.scale, layerFor(session, key)];
    view.draw(basePicture(session, layer), true);
    legend.redraw();
  });
  session.watch(["partition", "borders"], () => view.regroup(basePicture(session, layer).groups));
  session.watch(["hovered"], () =>
    fill(value, session.state.hovered >= 0 && layer.text(session.state.hovered)),
  );
  const onclick = () => {
    session.set({ layer: key });
    reveal();
  };
  const name = h(
    "button",
    {
      type: "button",
      class: "column-name",
      title: `Show ${layer.title} on the large map`,
      test: "plane-name",
      onclick,
    },
    column.label,
  );
  const detail =
    bin === null ? (column.role === "input" ? "" : "not used to map") : `= ${binName(column, bin)}`;
  const caption = h(
    "figcaption",
    {},
    name,
    h("div", { class: "caption" }, h("span", { class: "muted", title: detail }, detail), value),
  );
  const drawing = () => {
    const map = view.drawing();
    return arrange([heading(layer.title, map.width, 12), map, layer.legend(map.width)], 1, 6);
  };
  return {
    element: h("figure", { class: "plane", test: "plane" }, caption, view.element, legend.element),
    drawing,
  };
}

export function wallSection(session: Session, reveal: () => void): Section {
  const { wall, columns, stand_ins, hits } = session.report;
  const planes = wall.map((entry) => plane(session, entry, reveal));
  const shown = new Set(wall.map(({ column }) => column)).size;
  const lead = [
    "The same map, colored by each column in turn. Similar planes stand side by side",
    wall.some(({ bin }) => bin !== null) ? ", and a category shows the share of one value." : ".",
    stand_ins &&
      session.units.some((unit) => !hits[unit]) &&
      " A unit with no rows takes the color of the most similar one that has some.",
    shown < columns.length &&
      ` These are the ${shown} most telling columns; the large map offers ${count(columns.length)}.`,
  ];
  const exported = () =>
    arrange(
      planes.map(({ drawing }) => drawing()),
      Math.ceil(Math.sqrt(1.3 * planes.length)),
      20,
    );
  const tools = [scalePicker(session, "wall-scale"), pictureButtons("planes", exported)];
  const grid = h(
    "div",
    { class: "panel wall" },
    planes.map(({ element }) => element),
  );
  return section({ id: "planes", link: "Planes", title: "Component planes", lead, tools }, grid);
}
