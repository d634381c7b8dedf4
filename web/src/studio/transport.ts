/** The controls of the run that is shown, and a word on its state. */

import { button, choice } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import type { Client } from "./client";
import { hasModel, isTraining, type Run } from "./news";
import { runBadge } from "./runs";
import { pageLink } from "./takeaway";

const PACES: [string, string][] = [
  ["slow", "Slow"],
  ["normal", "Normal"],
  ["fast", "Fast"],
  ["full", "Full speed"],
];
const STATES = {
  starting: "Getting ready; the very first time, that takes a while",
  training: "Learning",
  finishing: "Finding groups",
  done: "Done",
  stopped: "Stopped, and kept",
  loaded: "Loaded",
  failed: "Failed",
};

function buttons(client: Client, run: Run | undefined): Child {
  if (run && hasModel(run)) return pageLink(run, "explorer", "Explore the map", "primary");
  const press = (label: string, key: string, title?: string) => {
    const action = label.toLowerCase();
    const disabled = !run || !["starting", "training"].includes(run.status);
    return button(label, () => run && client.control(run, action), {
      test: action,
      "data-key": key,
      disabled,
      title,
    });
  };
  return [
    press(run?.paused ? "Resume" : "Pause", "pause"),
    press("Step", "step", "Go on by one frame"),
    press("Stop", "stop", "End the training, and keep the map as it stands"),
  ];
}

export function transport(client: Client): HTMLElement {
  const title = h("div", { class: "now" });
  const controls = h("div", { class: "buttons" });
  const setPace = (pace: string) => {
    client.set({ pace });
    for (const run of client.runs.filter(isTraining)) client.control(run, pace);
  };
  client.watch(["runs", "data"], () => {
    const run = client.shown;
    const idle = client.state.data ? "Press Train" : "Pick some data first";
    const state = !run ? idle : run.paused && run.status === "training" ? "Paused" : STATES[run.status];
    const status = h("span", { class: "muted", role: "status", test: "status" }, state);
    fill(title, run && [runBadge(run), h("h3", {}, run.name)], status);
    fill(controls, buttons(client, run));
  });
  const pace = choice("Speed", PACES, client.state.pace, setPace, "pace");
  return h("header", { class: "transport" }, title, h("div", { class: "tools" }, pace, controls));
}
