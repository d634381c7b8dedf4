/** Where each model errs: its confusion matrix, or its predictions against the truth. */

import { extent, range, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { segmentColor } from "../shared/colors";
import { pictureButtons } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, fitText, heading, place, show, textWidth } from "../shared/figure";
import { count, number, percent } from "../shared/format";
import type { Numbers } from "../shared/payload";
import { type Section, section } from "../shared/shell";
import { type Model, type Results, score } from "./results";

const SMALL = { "font-size": 11, opacity: 0.75 };

function confusion(classes: string[], counts: Numbers, width: number): Drawing {
  const size = classes.length;
  const widest = Math.max(...classes.map((name) => textWidth(name, 11))) + 1;
  const names = Math.min(0.34 * width, widest);
  const cell = Math.min(64, (width - names - 8) / size);
  const [upright, font] = [widest < cell - 2, Math.min(11, cell)];
  const line = (truth: number) => {
    const row = range(size).map((predicted) => counts[truth * size + predicted]);
    const total = sum(row);
    const square = (n: number, predicted: number) =>
      n > 0 &&
      place(predicted * cell, 0, [
        svg(
          "title",
          {},
          `${classes[truth]} taken for ${classes[predicted]}: ${count(n)} (${percent(n / total)})`,
        ),
        svg("rect", {
          width: cell - 1,
          height: cell - 1,
          fill: segmentColor(predicted === truth ? 0 : 5),
          opacity: 0.02 + 0.68 * Math.sqrt(n / total),
        }),
        cell > 27 &&
          svg(
            "text",
            { x: cell / 2, y: cell / 2 + 4, "text-anchor": "middle", test: "share" },
            percent(n / total),
          ),
      ]);
    const label = { ...SMALL, x: -6, y: (cell + font) / 2 - 2, "text-anchor": "end", "font-size": font };
    return place(0, truth * cell, [
      svg("text", label, fitText(classes[truth], names, font)),
      row.map(square),
    ]);
  };
  const foot = (name: string, i: number) => {
    const turn = upright
      ? { "text-anchor": "middle", y: 8 }
      : { "text-anchor": "end", transform: "rotate(-45)", y: 4 };
    const text = svg("text", { ...SMALL, ...turn, "font-size": font }, fitText(name, names, font));
    return place((i + 0.5) * cell, size * cell + 6, text);
  };
  const frame = {
    width: size * cell,
    height: size * cell,
    fill: "none",
    stroke: "currentColor",
    opacity: 0.12,
  };
  const content = svg("g", { "font-size": 11 }, svg("rect", frame), range(size).map(line), classes.map(foot));
  return {
    width,
    height: size * cell + 18 + (upright ? 0 : 0.72 * names),
    content: place(names + 8, 1, content),
  };
}

function scatter(pairs: Numbers, width: number): Drawing {
  const side = Math.min(width - 48, 300);
  const [low = 0, high = 1] = extent(pairs);
  const x = scaleLinear([low, high], [0, side]).nice();
  const mark = (value: number) => [
    svg("path", {
      d: `M${x(value)} 0v${side}M0 ${side - x(value)}h${side}`,
      stroke: "currentColor",
      opacity: 0.08,
    }),
    svg("text", { ...SMALL, x: x(value), y: side + 14, "text-anchor": "middle" }, number(value, high - low)),
    svg("text", { ...SMALL, x: -5, y: side - x(value) + 4, "text-anchor": "end" }, number(value, high - low)),
  ];
  const dots = range(0, pairs.length, 2).map(
    (i) => `M${x(pairs[i]).toFixed(1)} ${(side - x(pairs[i + 1])).toFixed(1)}h0`,
  );
  const ink = { stroke: segmentColor(0), "stroke-width": 3.5, "stroke-linecap": "round", opacity: 0.6 };
  const content = place(42, 6, [
    x.ticks(4).map(mark),
    svg("path", { d: dots.join(""), ...ink, test: "dots" }),
    svg("path", {
      d: `M0 ${side}L${side} 0`,
      stroke: "currentColor",
      "stroke-dasharray": "3 3",
      opacity: 0.6,
    }),
  ]);
  return { width, height: side + 24, content };
}

export function errorsSection(results: Results): Section {
  const { classes, target } = results;
  const models = results.models.filter(({ model }) => model !== "baseline");
  const chart = (model: Model, width: number) =>
    model.confusion ? confusion(classes, model.confusion, width) : scatter(model.pairs ?? [], width);
  const panel = (model: Model) =>
    h(
      "figure",
      { class: "panel stack", test: "errors-of" },
      h("div", { class: "titled" }, h("h3", {}, model.model), score(results, model.mean)),
      responsive((width) => show(chart(model, width), `The errors of ${model.model}`)).element,
    );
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
