/** The models' scores over the splits: a verdict, box plots and a table. */

import { extent, range } from "d3-array";
import { plot, type Scale } from "../shared/axes";
import { segmentColor } from "../shared/colors";
import { pictureButtons, table } from "../shared/controls";
import { type Child, h, responsive, svg } from "../shared/dom";
import { type Drawing, place, show } from "../shared/figure";
import { capitalize, count, number, plural } from "../shared/format";
import type { Section } from "../shared/shell";
import { type Model, type Results, score, tick } from "./results";

const GRAY = "#8a8f98";

/** The scores that the axis spans. A baseline far from the rest would squeeze them together, so it is left off. */
function span(models: Model[]): [number, number] {
  const range = (some: Model[]) => extent(some.flatMap(({ box }) => box)) as [number, number];
  const rest = models.filter(({ model }) => model !== "baseline");
  const [all, close] = [range(models), range(rest.length ? rest : models)];
  const [low, high] = close[1] > close[0] && all[1] - all[0] > 2.5 * (close[1] - close[0]) ? close : all;
  return high > low ? [low, high] : [low - 0.01, high + 0.01];
}

function box({ box, scores, mean, reference }: Model, x: Scale): Child {
  const [least, lower, median, upper, most] = box.map((value) => x(value));
  const [start, end] = x.range();
  if (least < start - 1 || most > end + 1) {
    const [at, text, anchor] =
      least < start ? [start, "← off the scale", "start"] : [end, "off the scale →", "end"];
    return svg("text", { x: at, y: 4, "text-anchor": anchor, opacity: 0.7 }, text);
  }
  const color = reference ? GRAY : segmentColor(0);
  const dot = (value: number, i: number) =>
    svg("circle", { cx: x(value), cy: 3 * ((i % 3) - 1), r: 2, fill: color });
  return svg(
    "g",
    { stroke: color, test: "box" },
    svg("path", { d: `M${least} -5v10m0-5H${lower}M${upper} 0H${most}m0-5v10`, fill: "none" }),
    svg("rect", {
      x: lower,
      y: -9,
      width: upper - lower,
      height: 18,
      rx: 2,
      fill: color,
      "fill-opacity": 0.2,
    }),
    svg("path", { d: `M${median} -9v18`, "stroke-width": 2.5 }),
    scores.map(dot),
    svg("path", { d: `M${x(mean)} -5l5 5-5 5-5-5z`, stroke: "none" }),
  );
}

function boxPlots(results: Results, width: number): Drawing {
  const { models } = results;
  const frame = {
    width,
    right: 72,
    x: {
      domain: span(models),
      format: (value: number) => tick(results, value),
      title: `${capitalize(results.measures[0])} on held-out rows`,
    },
    y: { names: models.map(({ model }) => model) },
  };
  const line = (model: Model, x: Scale) => [
    box(model, x),
    svg("text", { x: width, y: 4, "text-anchor": "end", "font-weight": 600 }, score(results, model.mean)),
  ];
  return plot(frame, (x, y) =>
    svg(
      "g",
      { "font-size": 12 },
      models.map((model, i) => place(0, y(i), line(model, x))),
    ),
  );
}

function scoreTable(results: Results): HTMLElement {
  const [first, second] = results.measures;
  const { positive, classes } = results;
  const ranking = positive === null ? [] : ["AUC", `Lift for ${classes[positive]}`];
  const scores = [`Mean ${first}`, "Deviation", "Best", capitalize(second), ...ranking];
  const head = ["Model", ...scores, "Seconds a fit", "Splits"];
  const line = (model: Model) => [
    model.model,
    ...[model.mean, model.deviation, model.best, model.second].map((value) => score(results, value)),
    ...(ranking.length ? [model.auc?.toFixed(3) ?? "–", model.lift?.toFixed(1) ?? "–"] : []),
    model.seconds < 10 ? model.seconds.toFixed(3) : number(model.seconds),
    count(model.splits),
  ];
  return table("Scores", head, results.models.map(line), range(1, head.length));
}

export function rankingSection(results: Results): Section {
  const { source, rows, inputs, protocol, classes, measures } = results;
  const facts = `${source}: ${plural(rows, "row")}, ${plural(inputs.length, "input")}; ${protocol}.`;
  const title = `${capitalize(measures[0])} on held-out rows (${classes.length ? "higher" : "lower"} is better)`;
  const key =
    "A box holds the middle half of the splits, with a bar at the median and a diamond at the mean.";
  const failure = ({ model, fits, error }: Results["failures"][number]) =>
    h("p", { class: "warning", test: "failure" }, `${model} failed in ${plural(fits, "fit")}: ${error}`);
  const element = h(
    "section",
    { id: "scores", test: "scores", tabindex: -1, class: "stack" },
    h("div", {}, h("h1", {}, results.title), h("p", { class: "lead" }, facts)),
    h("p", { class: "verdict", test: "verdict" }, results.verdict.join(" ")),
    results.failures.map(failure),
    h(
      "figure",
      { class: "panel stack" },
      h(
        "div",
        { class: "titled" },
        h("h3", {}, title),
        pictureButtons("scores", () => boxPlots(results, 720)),
      ),
      responsive((width) => show(boxPlots(results, width), title)).element,
      h("figcaption", { class: "muted small" }, key),
    ),
    scoreTable(results),
  );
  return { id: "scores", link: "Scores", element };
}
