/** How the scores change as noise or damage grows. */

import { extent, group } from "d3-array";
import { scaleLinear } from "d3-scale";
import { segmentColor } from "../shared/colors";
import { pictureButtons, table } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { type Drawing, fitText, place, show, textWidth } from "../shared/figure";
import { capitalize, number } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { type Point, type Results, score, tick } from "./results";

const HEIGHT = 300;
const LABEL = 15;
const LEADS = {
  noise:
    "Each number, in training and test rows alike, gets Gaussian noise with this share of its size as deviation.",
  damage:
    "After training, this share of the units becomes random vectors. Models that have no units are left out.",
};

const level = (share: number) => `${number(100 * share)}%`;

function chart(results: Results, curves: Point[][], width: number): Drawing {
  const points = curves.flat();
  const names = Math.min(0.28 * width, Math.max(...points.map(({ model }) => textWidth(model, 12))) + 1);
  const right = width - names - 20;
  const x = scaleLinear(extent(points, (point) => point.level) as number[], [48, right]);
  const y = scaleLinear(extent(points, (point) => point.mean) as number[], [HEIGHT, 8]).nice();
  const gridLine = (value: number) =>
    place(0, y(value), [
      svg("line", { x1: 48, x2: right, stroke: "currentColor", opacity: 0.1 }),
      svg("text", { x: 40, y: 4, "text-anchor": "end", opacity: 0.7 }, tick(results, value)),
    ]);
  const foot = (share: number) =>
    svg("text", { x: x(share), y: HEIGHT + 18, "text-anchor": "middle", opacity: 0.7 }, level(share));
  const end = (curve: Point[]) => y(curve[curve.length - 1].mean);
  let free = 0; // Names go down the right side, each below the last.
  const line = (curve: Point[]) => {
    const { model } = curve[0];
    const color = segmentColor(results.models.findIndex((other) => other.model === model));
    const at = Math.max(free, end(curve));
    free = at + LABEL;
    const dot = (point: Point) =>
      svg(
        "circle",
        { cx: x(point.level), cy: y(point.mean), r: 3.5, fill: color },
        svg("title", {}, `${model} at ${level(point.level)}: ${score(results, point.mean)}`),
      );
    const d = `M${curve.map((point) => `${x(point.level)} ${y(point.mean)}`).join("L")}`;
    return [
      svg("path", { d, fill: "none", stroke: color, "stroke-width": 2, test: "curve" }),
      svg("path", { d: `M${right} ${end(curve)}L${right + 16} ${at}`, stroke: color }),
      curve.map(dot),
      svg("text", { x: right + 20, y: at + 4, "font-size": 12 }, fitText(model, names, 12)),
    ];
  };
  const lines = [...curves].sort((a, b) => end(a) - end(b)).map(line);
  const content = svg(
    "g",
    { "font-size": 11 },
    y.ticks(6).map(gridLine),
    x.ticks(width / 140).map(foot),
    lines,
  );
  return { width, height: Math.max(HEIGHT + 24, free), content };
}

export function curvesSection(results: Results, harm: keyof typeof LEADS): Section | null {
  const byModel = group(results[harm], ({ model }) => model);
  const curves = results.models.map(({ model }) => byModel.get(model) ?? []).filter(({ length }) => length);
  if (!curves.length) return null;
  const title = `${capitalize(results.measures[0])} under ${harm}`;
  const levels = [...new Set(results[harm].map((point) => point.level))];
  const line = (curve: Point[]) => [
    curve[0].model,
    ...levels.map((share) => score(results, curve.find((point) => point.level === share)?.mean ?? null)),
  ];
  const tools = pictureButtons(harm, () => chart(results, curves, 720));
  return section(
    { id: harm, link: capitalize(harm), title, lead: LEADS[harm], tools },
    h(
      "div",
      { class: "panels wide" },
      h(
        "figure",
        { class: "panel" },
        responsive((width) => show(chart(results, curves, width), title)).element,
      ),
      table(
        title,
        ["Model", ...levels.map(level)],
        curves.map(line),
        levels.map((_, i) => i + 1),
      ),
    ),
  );
}
