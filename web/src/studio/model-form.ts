/** The choice of a model and its parameters. */

import { button, select, singleClicks } from "../shared/controls";
import { fill, h } from "../shared/dom";
import { recall, remember } from "../shared/memory";
import { post } from "../shared/server";
import type { Client } from "./client";
import { fieldRows, form } from "./form";
import type { Typed } from "./news";

/** What was typed is kept for each model, and apart for shapes, which start from presets. */
interface Filled {
  model: string;
  options: Record<string, Typed>;
  unfolded: boolean;
}

export function modelForm(client: Client, stage: HTMLElement): HTMLElement {
  const filled = recall<Filled>(`form ${client.launch}`) ?? { model: "som", options: {}, unfolded: false };
  const keep = () => remember(`form ${client.launch}`, filled);
  const keyOf = (model: string) => `${model} ${model in (client.state.data?.presets ?? {})}`;
  let shown = "";
  let drawn = "";

  let isStarting = false;
  const train = async (paused: boolean) => {
    if (isStarting) return;
    isStarting = true;
    const body = { model: shown, options: filled.options[drawn], pace: client.state.pace, paused };
    const begin = async () => {
      for (const name of client.refused.keys()) throw new Error(`Mend the weight of ${name} first.`);
      await post("runs", body);
    };
    if (await client.attempt("Starting", begin)) stage.scrollIntoView({ block: "nearest" });
    isStarting = false;
  };
  const start = h("button", { class: "primary", test: "train" }, "Train");
  const stepThrough = button("Step through", () => train(true), { test: "step-through" });
  const panel = form(() => train(false), { class: "panel stack model-form", "aria-label": "Model" });
  singleClicks(panel);
  panel.addEventListener("input", keep);
  panel.addEventListener("change", keep);

  const draw = () => {
    const { data } = client.state;
    const offered = client.offer.models.filter(
      ({ name }) => data?.models.includes(name) ?? name !== "websom",
    );
    const { name, about, fields } = offered.find(({ name }) => name === filled.model) ?? offered[0];
    start.disabled = stepThrough.disabled = !data;
    if (keyOf(name) === drawn) return;
    shown = name;
    drawn = keyOf(name);
    filled.options[drawn] ??= { ...data?.presets[name] };
    const models = offered.map(({ name, label }): [string, string] => [name, label]);
    const chooser = select(models, name, choose, {
      "aria-label": "Model",
      test: "model",
      "data-key": "model",
    });
    const rows = (advanced: boolean) => {
      const some = fields.filter((field) => field.advanced === advanced);
      return h("div", { class: "settings" }, fieldRows(some, filled.options[drawn]));
    };
    const ontoggle = () => {
      filled.unfolded = more.open;
      keep();
    };
    const summary = h("summary", { test: "more-settings" }, "More");
    const more = h("details", { open: filled.unfolded, ontoggle }, summary, rows(true));
    const buttons = h("div", { class: "buttons start" }, start, stepThrough);
    const hasMore = fields.some(({ advanced }) => advanced);
    fill(panel, chooser, h("p", { class: "muted small" }, about), rows(false), buttons, hasMore && more);
  };
  const choose = (name: string) => {
    filled.model = name;
    keep();
    draw();
  };
  client.watch(["data"], draw);
  client.watch(["form"], () => {
    const { form } = client.state;
    if (!form) return;
    filled.options[`${form.model} ${form.is_shape}`] = { ...form.options };
    drawn = "";
    choose(form.model);
  });
  return panel;
}
