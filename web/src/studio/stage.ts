/** Where a run is watched: the map over its rows, its U values, and the error curve. */

import { fill, h, responsive } from "../shared/dom";
import { show } from "../shared/figure";
import { count, number } from "../shared/format";
import type { Client } from "./client";
import { errorChart, type Line } from "./curves";
import { Motion } from "./motion";
import { hasModel } from "./news";
import { comparable, runColor } from "./runs";
import { transport } from "./transport";
import { BORN, FlatView, PlaneView } from "./views";

function figures(client: Client, born: number): HTMLElement[] {
  const { frame } = client.state;
  const figure = (name: string, test: string, value?: string | null, extra?: HTMLElement | false) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, h("span", { test }, value ?? "–"), extra));
  const births = born > 0 && h("small", { style: { color: BORN }, test: "born" }, ` +${count(born)} born`);
  return [
    figure("Units", "units", frame && count(frame.u.length), births),
    figure("Rows seen", "steps", frame?.step === undefined ? null : count(frame.step)),
    figure(frame?.is_recent ? "Recent error" : "Error", "error", number(frame?.error ?? null)),
  ];
}

/** The shown run's curve, over those of the runs that it can be compared with. */
function curveChart(client: Client) {
  return responsive((width) => {
    const run = client.shown;
    const curve = client.state.frame?.curve;
    const others = comparable(client).filter((other) => other !== run);
    const lines: Line[] = others.map((other) => ({
      curve: other.curve,
      color: runColor(other),
      faint: true,
    }));
    if (run && curve) lines.push({ curve, color: runColor(run) });
    return show(errorChart(lines, width, 110, curve), "The error as training goes on");
  });
}

export function stage(client: Client): HTMLElement {
  const plane = new PlaneView();
  const flat = new FlatView();
  const chart = curveChart(client);
  const readout = h("dl", { class: "figures" });
  const bar = h("progress", { "aria-label": "Training", test: "progress" });
  const motion = new Motion((pose) => {
    plane.draw(pose);
    flat.draw(pose);
  });
  const update = () => {
    if (client.shown && hasModel(client.shown)) motion.settle();
    bar.value = client.state.frame?.progress ?? 0;
    fill(readout, figures(client, motion.born));
    chart.redraw();
  };
  const move = () => {
    const { scene, frame } = client.state;
    if (frame && frame.run === scene?.run)
      motion.go(frame, client.state.pace === "full" && !client.shown?.paused);
    update();
  };
  let drawn: unknown;
  client.watch(["scene", "data"], () => {
    const { scene, data } = client.state;
    if (drawn === (scene ?? data)) return;
    drawn = scene ?? data;
    const preview = data?.points ? Array.from(data.points, (value, i) => (i % 2 ? -value : value)) : null;
    motion.clear();
    plane.set(scene ? scene.points : preview, scene);
    plane.element.classList.toggle("vacant", !scene && !preview);
    flat.set(scene);
    move();
  });
  client.watch(["frame"], move);
  client.watch(["runs"], update);
  return h(
    "div",
    { class: "panel stage", test: "stage" },
    transport(client),
    bar,
    h("figure", {}, plane.element, h("figcaption", { class: "muted small" }, plane.caption)),
    h(
      "div",
      { class: "gauges" },
      readout,
      h(
        "figure",
        { test: "live-curve" },
        h("h4", {}, "Error · distance from a row to its unit"),
        chart.element,
      ),
      flat.element,
    ),
  );
}
