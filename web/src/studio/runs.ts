/** The runs side by side. */

import { segmentColor } from "../shared/colors";
import { badge, button, iconButton, singleClicks, table } from "../shared/controls";
import { type Child, fill, h, responsive } from "../shared/dom";
import { show } from "../shared/figure";
import { count, number } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Client } from "./client";
import { errorChart } from "./curves";
import { type Curve, hasModel, isTraining, type Run } from "./news";
import { pageLink, takeaway } from "./takeaway";

const HEAD = ["Run", "Data", "Units", "Groups", "Error", "Topographic error", "Seconds", ""];

/** A little nearer to the text's color than the badge, for a thin yellow line cannot be seen on white. */
export const runColor = (run: Run) => `color-mix(in srgb, ${segmentColor(run.number)} 85%, currentColor)`;
export const runBadge = (run: Run) => badge(run.number);

/** The finished runs whose errors mean the same as those of the one that is shown. */
export const comparable = (client: Client) =>
  client.runs.filter(
    (run): run is Run & { curve: Curve } => !!run.curve && hasModel(run) && run.space === client.shown?.space,
  );

function line(client: Client, run: Run, reveal: () => void): Child[] {
  const errors = comparable(client).map(({ error }) => error ?? Number.POSITIVE_INFINITY);
  const isBest = errors.length > 1 && run.space === client.shown?.space && run.error === Math.min(...errors);
  const state = run.status === "done" ? "" : isTraining(run) ? "learning" : run.status;
  const name = h(
    "span",
    {},
    h("strong", {}, run.name),
    h(
      "span",
      { class: "muted small" },
      [state, run.edited && "edited", run.options, run.columns].filter(Boolean).join(" · "),
    ),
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
        pageLink(run, "explorer", "Explore"),
        iconButton("close", `Remove run ${run.number}`, remove, {
          test: "remove",
          "data-key": `x ${run.number}`,
        }),
      ),
  ];
}

function removals(client: Client): Child {
  const line = (run: Run) =>
    h(
      "p",
      { class: "muted small" },
      `Run ${run.number} was removed. `,
      button("Undo", () => client.control(run, "restore"), {
        class: "link",
        test: "restore",
        "data-key": `x ${run.number}`,
      }),
    );
  return client.state.runs?.filter((run) => run.removed).map(line);
}

export function runsSection(client: Client, reveal: () => void): Section {
  const list = h("div", { class: "runs" });
  const chosen = h("div", { class: "panel stack", test: "takeaway" });
  singleClicks(list);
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
    const runs = client.runs.filter(({ status }) => status !== "failed");
    const run = client.shown;
    const lines = runs.map((each) => line(client, each, reveal));
    fill(list, runs.length > 0 && table("Runs", HEAD, lines, [2, 3, 4, 5, 6]), removals(client));
    chosen.hidden = !run || !hasModel(run);
    fill(chosen, run && hasModel(run) && takeaway(client, run));
    curves.hidden = !comparable(client).length;
    chart.redraw();
  });
  const lead =
    "Each run is kept here until the studio ends. Pick one to see it, save it, repeat it, or score new rows.";
  return section(
    { id: "runs", link: "Runs", title: "Runs", lead },
    h("div", { class: "stack" }, list, h("div", { class: "halves" }, curves, chosen)),
  );
}
