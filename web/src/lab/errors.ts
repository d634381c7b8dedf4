/** Where each model errs: its confusion matrix, or its predictions against the truth. */

import { extent, range, sum } from "d3-array";
import { plot, type Scale } from "../shared/axes";
import { segmentColor } from "../shared/colors";
import { foldable, pictureButtons, table } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, place, show } from "../shared/figure";
import { count, percent } from "../shared/format";
import type { Numbers } from "../shared/payload";
import { type Section, section } from "../shared/shell";
import { type Model, type Results, score } from "./results";

const MOST_DRAWN_CLASSES = 40;
const LISTED_CONFUSIONS = 15;

/** In place of a matrix that would be too fine to read. */
function commonestConfusions(classes: string[], { model, confusion }: Model): HTMLElement {
  const counts = confusion ?? [];
  const size = classes.length;
  const wrong = range(counts.length).filter((cell) => counts[cell] > 0 && cell % (size + 1) !== 0);
  const lines = wrong
    .sort((a, b) => counts[b] - counts[a])
    .slice(0, LISTED_CONFUSIONS)
    .map((cell) => [classes[Math.floor(cell / size)], classes[cell % size], count(counts[cell])]);
  return table(`The errors of ${model}`, ["True class", "Taken for", "Rows"], lines, [2]);
}

function confusion(classes: string[], counts: Numbers, width: number): Drawing {
  const size = classes.length;
  const line = (truth: number, x: Scale, y: Scale) => {
    const row = range(size).map((predicted) => counts[truth * size + predicted]);
    const total = sum(row);
    const cell = { width: x(1) - x(0) - 1, height: y(1) - y(0) - 1 };
    const square = (n: number, predicted: number) =>
      n > 0 &&
      place(x(predicted), y(truth), [
        svg(
          "title",
          {},
          `${classes[truth]} taken for ${classes[predicted]}: ${count(n)} (${percent(n / total)})`,
        ),
        svg("rect", {
          ...cell,
          x: -cell.width / 2,
          y: -cell.height / 2,
          fill: segmentColor(predicted === truth ? 0 : 5),
          opacity: 0.02 + 0.68 * Math.sqrt(n / total),
        }),
        cell.width > 26 &&
          svg("text", { y: 4, "font-size": 11, "text-anchor": "middle", test: "share" }, percent(n / total)),
      ]);
    return row.map(square);
  };
  const frame = {
    width: Math.min(width, 160 + 64 * size),
    height: Math.min(56 * size, 0.7 * width),
    x: { names: classes, title: "Predicted class" },
    y: { names: classes, title: "True class" },
  };
  return plot(frame, (x, y) => range(size).map((truth) => line(truth, x, y)));
}

function scatter(pairs: Numbers, target: string, width: number): Drawing {
  const side = Math.min(width - 48, 300);
  const [low = 0, high = 1] = extent(pairs);
  const domain = [low, high];
  const frame = {
    width: side + 48,
    height: side,
    x: { domain, title: `True ${target}` },
    y: { domain, title: `Predicted ${target}` },
  };
  const ink = { stroke: segmentColor(0), "stroke-width": 3.5, "stroke-linecap": "round", opacity: 0.6 };
  const dashed = { stroke: "currentColor", "stroke-dasharray": "3 3", opacity: 0.6 };
  return plot(frame, (x, y) => {
    const dot = (i: number) => `M${x(pairs[i]).toFixed(1)} ${y(pairs[i + 1]).toFixed(1)}h0`;
    return [
      svg("path", { d: range(0, pairs.length, 2).map(dot).join(""), ...ink, test: "dots" }),
      svg("path", { d: `M${x(low)} ${y(low)}L${x(high)} ${y(high)}`, ...dashed }),
    ];
  });
}

export function recallSection(results: Results): Section | null {
  const { classes } = results;
  const models = results.models.filter(({ model, confusion }) => model !== "baseline" && confusion);
  if (!models.length) return null;
  const size = classes.length;
  const rowsOf = (counts: Numbers, truth: number) =>
    sum(range(size), (given) => counts[truth * size + given]);
  const cell = (counts: Numbers, k: number) => [
    percent(counts[k * size + k] / rowsOf(counts, k)),
    h(
      "span",
      { class: "muted" },
      ` (${percent(counts[k * size + k] / sum(range(size), (truth) => counts[truth * size + k]))})`,
    ),
  ];
  const matrices = models.map(({ confusion }) => confusion as Numbers);
  const line = (k: number) => [
    classes[k],
    count(rowsOf(matrices[0], k)),
    ...matrices.map((counts) => cell(counts, k)),
  ];
  const title = "Recall by class";
  const head = ["Class", "Rows tested", ...models.map(({ model }) => model)];
  const lead =
    "The share of each class's rows that a model finds and, in brackets, its precision: how often it is right when it names that class.";
  const content = foldable(size, 20, "classes", (shown) =>
    table(title, head, range(shown).map(line), range(1, head.length)),
  );
  return section({ id: "recall", link: "Recall", title, lead }, content.element);
}

export function errorsSection(results: Results): Section {
  const { classes, target } = results;
  const models = results.models.filter(({ model }) => model !== "baseline");
  const chart = (model: Model, width: number) =>
    model.confusion ? confusion(classes, model.confusion, width) : scatter(model.pairs ?? [], target, width);
  const isListed = classes.length > MOST_DRAWN_CLASSES;
  const panel = (model: Model) =>
    h(
      "figure",
      { class: "panel stack", test: "errors-of" },
      h("div", { class: "titled" }, h("h3", {}, model.model), score(results, model.mean)),
      isListed
        ? commonestConfusions(classes, model)
        : responsive((width) => show(chart(model, width), `The errors of ${model.model}`)).element,
    );
  if (isListed) {
    const top = { id: "errors", link: "Errors", title: "The commonest confusions" };
    return section(top, h("div", { class: "panels" }, models.map(panel)));
  }
  const titled = (model: Model) => arrange([heading(model.model, 360), chart(model, 360)]);
  const tools = pictureButtons("errors", () => arrange(models.map(titled), 3, 32));
  const [title, lead] = classes.length
    ? ["Confusion matrices", "Each row is a true class, shared out among the classes that the model gave it."]
    : [
        "Predictions",
        `The true ${target} runs across and the predicted one up, for at most 1,000 held-out rows.`,
      ];
  const grid = h("div", { class: classes.length > 8 ? "panels wide" : "panels" }, models.map(panel));
  return section({ id: "errors", link: "Errors", title, lead, tools }, grid);
}
