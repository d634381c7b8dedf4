/** How well each model ranks the rows for one class: gains and lift, as a campaign is judged. */

import { max, range } from "d3-array";
import { plot } from "../shared/axes";
import { field, pictureButtons, select, table } from "../shared/controls";
import { fill, h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, paragraph, place, show } from "../shared/figure";
import { number, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { modelColor, type Results } from "./results";

const STEPS = 100;
const TABLED = [5, 10, 20, 30, 50];
const LEAST_ROWS = 20; // The lift among fewer is noise.
const DASHED = { stroke: "currentColor", "stroke-dasharray": "3 3", opacity: 0.6 };

interface Curve {
  model: string;
  /** The share of the class's rows among the top `step` percent of all rows. */
  found: (step: number) => number;
}

const MEASURES = {
  gains: { title: "Gains", axis: "Share of its rows found", of: (found: number) => found, format: percent },
  lift: {
    title: "Lift",
    axis: "Times as common as in all rows",
    of: (found: number, step: number) => (found * STEPS) / step,
    format: (value: number) => number(value),
  },
};
type Measure = keyof typeof MEASURES;

function curvesOf(results: Results, label: number): Curve[] {
  return results.models.flatMap(({ model, found }) => {
    const first = label * (STEPS + 1);
    if (model === "baseline" || !found?.[first + STEPS]) return [];
    return { model, found: (step: number) => found[first + step] / found[first + STEPS] };
  });
}

function legend(results: Results, curves: Curve[], width: number): Drawing {
  const entry = (name: string, stroke: object) => {
    const text = paragraph(name, width - 28);
    const swatch = svg("path", { d: "M0 8h20", "stroke-width": 2, ...stroke });
    return { width: text.width + 28, height: text.height, content: [swatch, place(26, 0, text.content)] };
  };
  const entries = [
    ...curves.map(({ model }) => entry(model, { stroke: modelColor(results, model) })),
    entry("at random", DASHED),
  ];
  const widest = max(entries, (each) => each.width) ?? 0;
  return arrange(entries, Math.max(1, Math.floor(width / (widest + 6))), 6);
}

function chart(results: Results, label: number, measure: Measure, width: number): Drawing {
  const { title, axis, of, format } = MEASURES[measure];
  const curves = curvesOf(results, label);
  const first = measure === "gains" ? 0 : Math.min(10, Math.ceil((STEPS * LEAST_ROWS) / results.rows));
  const steps = range(first, STEPS + 1);
  const highest = max(curves, ({ found }) => max(steps, (step) => of(found(step), step))) ?? 1;
  const frame = {
    width,
    height: 260,
    x: { domain: [0, 1], format: percent, title: "Share of all rows, likeliest first" },
    y: { domain: [0, highest], format, title: axis },
  };
  const lines = plot(frame, (x, y) => {
    const path = (found: Curve["found"]) =>
      `M${steps.map((step) => `${x(step / STEPS).toFixed(1)} ${y(of(found(step), step)).toFixed(1)}`).join("L")}`;
    const line = ({ model, found }: Curve) =>
      svg(
        "path",
        {
          d: path(found),
          fill: "none",
          stroke: modelColor(results, model),
          "stroke-width": 2,
          test: "curve",
        },
        svg("title", {}, model),
      );
    return [svg("path", { d: path((step) => step / STEPS), ...DASHED }), curves.toReversed().map(line)];
  });
  const name = heading(`${title} for ${results.classes[label]}`, width);
  return arrange([name, lines, legend(results, curves, width)]);
}

function gainsOf(results: Results, label: number) {
  const panel = (measure: Measure) =>
    h(
      "figure",
      { class: "panel", test: `${measure}-chart` },
      responsive((width) => show(chart(results, label, measure, width), MEASURES[measure].title)).element,
    );
  const cell = ({ found }: Curve, step: number) => [
    percent(found(step)),
    h("span", { class: "muted" }, ` (${MEASURES.lift.of(found(step), step).toFixed(1)})`),
  ];
  return [
    h("div", { class: "panels wide" }, panel("gains"), panel("lift")),
    table(
      "Share found, and lift",
      ["Found (and lift)", ...TABLED.map((step) => `Top ${step}%`)],
      curvesOf(results, label).map((curve) => [curve.model, ...TABLED.map((step) => cell(curve, step))]),
      TABLED.map((_, i) => i + 1),
    ),
  ];
}

export function gainsSection(results: Results): Section | null {
  if (results.positive === null || !curvesOf(results, results.positive).length) return null;
  let label = results.positive;
  const content = h("div", { class: "stack" }, gainsOf(results, label));
  const choose = (value: string) => {
    label = Number(value);
    fill(content, gainsOf(results, label));
  };
  const options = results.classes.flatMap((name, i): [string, string][] =>
    curvesOf(results, i).length ? [[String(i), name]] : [],
  );
  const both = () =>
    arrange([chart(results, label, "gains", 420), chart(results, label, "lift", 420)], 2, 32);
  const tools = [
    field("Class", select(options, String(label), choose, { test: "gains-class" })),
    pictureButtons("gains", both),
  ];
  const lead =
    "Each model sorts the held-out rows by their probability of the class. The higher its curve, the more of the class a campaign reaches by taking only the top rows.";
  return section({ id: "gains", link: "Gains", title: "Gains and lift", lead, tools }, content);
}
