/** The runs side by side, and what can be taken away from the one that is shown. */

import { segmentColor } from "../shared/colors";
import { badge, button, icon, iconButton, table } from "../shared/controls";
import { type Child, fill, h, responsive } from "../shared/dom";
import { download } from "../shared/download";
import { show } from "../shared/figure";
import { count, number } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { type Client, request } from "./client";
import { errorChart } from "./curves";
import { type Curve, hasModel, isTraining, type Run } from "./news";

const HEAD = ["Run", "Data", "Units", "Groups", "Error", "Topographic error", "Seconds", ""];

/** A little nearer to the text's color than the badge, for a thin yellow line cannot be seen on white. */
export const runColor = (run: Run) => `color-mix(in srgb, ${segmentColor(run.number)} 85%, currentColor)`;
export const runBadge = (run: Run) => badge(run.number);

/** The finished runs whose errors mean the same as those of the one that is shown. */
export const comparable = (client: Client) =>
  client.runs.filter(
    (run): run is Run & { curve: Curve } => !!run.curve && hasModel(run) && run.space === client.shown?.space,
  );

export const exploreLink = (run: Run, text: string, style = "") =>
  h(
    "a",
    { class: `button ${style}`, href: `runs/${run.number}/explorer`, target: "_blank", test: "explore" },
    text,
  );

function saveButton(client: Client, run: Run, what: string, label: string, name: string): HTMLElement {
  const save = async () => {
    const response = await request(`runs/${run.number}/files/${what}`);
    download(name, await response.blob(), "application/octet-stream");
  };
  const attributes = { test: `save-${what}`, "data-key": what };
  return button([icon("download"), label], () => client.attempt(`Writing ${name}`, save), attributes);
}

function line(client: Client, run: Run, reveal: () => void): Child[] {
  const errors = comparable(client).map(({ error }) => error ?? Number.POSITIVE_INFINITY);
  const isBest = errors.length > 1 && run.space === client.shown?.space && run.error === Math.min(...errors);
  const state = run.status === "done" ? "" : isTraining(run) ? "learning" : run.status;
  const name = h(
    "span",
    {},
    h("strong", {}, run.name),
    h("span", { class: "muted small" }, [state, run.options].filter(Boolean).join(" · ")),
  );
  const pick = () => {
    client.control(run, "show");
    if (run.shown || isTraining(run)) reveal();
  };
  const remove = () => client.control(run, "remove");
  return [
    button([runBadge(run), name], pick, {
      class: "run",
      "aria-current": String(run.shown),
      test: "run",
      "data-key": run.number,
    }),
    run.data,
    run.units ? count(run.units) : "–",
    run.groups ?? "–",
    h(isBest ? "strong" : "span", { test: "run-error" }, number(run.error ?? null)),
    run.topographic_error === undefined ? "–" : `${(100 * run.topographic_error).toFixed(1)}%`,
    run.seconds?.toFixed(2) ?? "–",
    !isTraining(run) &&
      h(
        "div",
        { class: "buttons" },
        exploreLink(run, "Explore"),
        iconButton("close", `Remove run ${run.number}`, remove, { test: "remove" }),
      ),
  ];
}

function commandBox(client: Client, run: Run, command: string): Child {
  const copy = button(
    "Copy",
    () =>
      client.attempt("Copying", () =>
        navigator.clipboard.writeText(command).then(() => fill(copy, "Copied")),
      ),
    { test: "copy" },
  );
  const needed = [
    run.is_sample && saveButton(client, run, "data", run.data, run.data),
    run.needs_settings && saveButton(client, run, "settings", `${run.stem}.toml`, `${run.stem}.toml`),
  ].filter(Boolean);
  const remark =
    run.status === "stopped" && "The command trains to the end; save the model to keep it as it is.";
  return [
    h("h4", {}, "The command that repeats it"),
    h("div", { class: "command" }, h("code", { test: "command" }, command), copy),
    needed.length > 0 &&
      h("div", { class: "buttons" }, h("span", { class: "muted small" }, "Run it beside"), needed),
    remark && h("p", { class: "muted small" }, remark),
  ];
}

function takeaway(client: Client, run: Run): Child {
  return [
    h("div", { class: "now" }, runBadge(run), h("h3", {}, `${run.name} of ${run.data}`)),
    h(
      "div",
      { class: "buttons" },
      saveButton(client, run, "model", "Model", `${run.stem}.somscape`),
      run.command && saveButton(client, run, "results", "Report and all results", `${run.stem}-map.zip`),
    ),
    run.command && commandBox(client, run, run.command),
  ];
}

export function runsSection(client: Client, reveal: () => void): Section {
  const [list, chosen] = [h("div", { class: "runs" }), h("div", { class: "panel stack", test: "takeaway" })];
  const chart = responsive((width) => {
    const lines = comparable(client).map((run) => ({ curve: run.curve, color: runColor(run) }));
    return show(errorChart(lines, width, 160), "The error of each run");
  });
  const curves = h(
    "figure",
    { class: "panel stack", test: "compared" },
    h("h4", {}, "Error of the runs on the same data and columns"),
    chart.element,
  );
  client.watch(["runs"], () => {
    const [runs, run] = [client.runs.filter(({ status }) => status !== "failed"), client.shown];
    const lines = runs.map((each) => line(client, each, reveal));
    fill(list, runs.length > 0 && table("Runs", HEAD, lines, [2, 3, 4, 5, 6]));
    chosen.hidden = !run || !hasModel(run);
    fill(chosen, run && hasModel(run) && takeaway(client, run));
    curves.hidden = !comparable(client).length;
    chart.redraw();
  });
  const lead = "Each run is kept here until the studio ends. Pick one to see it, save it, or repeat it.";
  return section(
    { id: "runs", link: "Runs", title: "Runs", lead },
    h("div", { class: "stack" }, list, h("div", { class: "halves" }, curves, chosen)),
  );
}
