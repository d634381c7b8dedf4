/** The choice of a model and its parameters. */

import { button, select } from "../shared/controls";
import { fill, h } from "../shared/dom";
import type { Client } from "./client";
import { fieldRows, form } from "./form";
import type { Typed } from "./news";

export function recipePanel(client: Client, stage: HTMLElement): HTMLElement {
  // What was typed is kept for each model, and apart for shapes, which start from presets.
  const remembered = new Map<string, Typed>();
  let [model, options, drawn, unfolded]: [string, Typed, string, boolean] = ["som", {}, "", false];

  const train = async (paused: boolean) => {
    const body = { model, options, pace: client.state.pace, paused };
    if (await client.send("Starting", "runs", body)) stage.scrollIntoView({ block: "nearest" });
  };
  const start = h("button", { class: "primary", test: "train" }, "Train");
  const stepThrough = button("Step through", () => train(true), { test: "step-through" });
  const panel = form(() => train(false), { class: "panel stack recipe", "aria-label": "Model" });

  const draw = () => {
    const { data } = client.state;
    const offered = client.offer.models.filter(
      ({ name }) => data?.models.includes(name) ?? name !== "websom",
    );
    const { name, about, fields } = offered.find(({ name }) => name === model) ?? offered[0];
    const key = `${name} ${name in (data?.presets ?? {})}`;
    start.disabled = stepThrough.disabled = !data;
    if (key === drawn) return;
    [model, drawn, options] = [name, key, remembered.get(key) ?? { ...data?.presets[name] }];
    remembered.set(key, options);
    const chooser = select(
      offered.map(({ name, label }) => [name, label]),
      name,
      choose,
    );
    Object.assign(chooser, { ariaLabel: "Model" });
    Object.assign(chooser.dataset, { test: "model", key: "model" });
    const rows = (advanced: boolean) =>
      h(
        "div",
        { class: "settings" },
        fieldRows(
          fields.filter((field) => field.advanced === advanced),
          options,
        ),
      );
    const ontoggle = () => {
      unfolded = more.open;
    };
    const more = h(
      "details",
      { open: unfolded, ontoggle },
      h("summary", { test: "more-settings" }, "More"),
      rows(true),
    );
    const buttons = h("div", { class: "buttons start" }, start, stepThrough);
    const hasMore = fields.some(({ advanced }) => advanced);
    fill(panel, chooser, h("p", { class: "muted small" }, about), rows(false), buttons, hasMore && more);
  };
  const choose = (name: string) => {
    model = name;
    draw();
  };
  client.watch(["data"], draw);
  return panel;
}
