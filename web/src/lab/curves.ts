/** How the scores change as noise or damage grows. */

import { extent, group } from "d3-array";
import { plot, type Scale } from "../shared/axes";
import { pictureButtons, table } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { type Drawing, paragraph, place, show } from "../shared/figure";
import { capitalize, number } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { modelColor, type Point, type Results, score, tick } from "./results";

const HEIGHT = 300;
const LEADS = {
  noise:
    "Each number, in training and test rows alike, gets Gaussian noise with this share of its size as deviation.",
  damage:
    "After training, this share of the units becomes random vectors. Models that have no units are left out.",
};

const level = (share: number) => `${number(100 * share)}%`;

function chart(results: Results, curves: Point[][], cause: string, width: number): Drawing {
  const points = curves.flat();
  const names = new Map(curves.map((curve) => [curve, paragraph(curve[0].model, 0.28 * width)]));
  let free = -8; // Names go down the right side, each below the last.
  const line = (curve: Point[], x: Scale, y: Scale) => {
    const { model, mean } = curve[curve.length - 1];
    const color = modelColor(results, model);
    const name = names.get(curve) as Drawing;
    const right = x.range()[1];
    const top = Math.max(free, y(mean) - 8);
    free = top + name.height;
    const dot = (point: Point) =>
      svg(
        "circle",
        { cx: x(point.level), cy: y(point.mean), r: 3.5, fill: color },
        svg("title", {}, `${model} at ${level(point.level)}: ${score(results, point.mean)}`),
      );
    const d = `M${curve.map((point) => `${x(point.level)} ${y(point.mean)}`).join("L")}`;
    return [
      svg("path", { d, fill: "none", stroke: color, "stroke-width": 2, test: "curve" }),
      svg("path", { d: `M${right} ${y(mean)}L${right + 16} ${top + 8}`, stroke: color }),
      curve.map(dot),
      place(right + 20, top, name.content),
    ];
  };
  const frame = {
    width,
    height: HEIGHT,
    right: 20 + Math.max(...[...names.values()].map((name) => name.width)),
    x: { domain: extent(points, (p) => p.level) as number[], format: level, title: capitalize(cause) },
    y: {
      domain: extent(points, (p) => p.mean) as number[],
      format: (value: number) => tick(results, value),
      title: capitalize(results.measures[0]),
    },
  };
  const last = (curve: Point[]) => curve[curve.length - 1].mean;
  const drawing = plot(frame, (x, y) =>
    curves.toSorted((a, b) => last(b) - last(a)).map((curve) => line(curve, x, y)),
  );
  return { ...drawing, height: Math.max(drawing.height, free + 24) };
}

export function curvesSection(results: Results, cause: keyof typeof LEADS): Section | null {
  const byModel = group(results[cause], ({ model }) => model);
  const curves = results.models.map(({ model }) => byModel.get(model) ?? []).filter(({ length }) => length);
  if (!curves.length) return null;
  const title = `${capitalize(results.measures[0])} under ${cause}`;
  const levels = [...new Set(results[cause].map((point) => point.level))];
  const line = (curve: Point[]) => [
    curve[0].model,
    ...levels.map((share) => score(results, curve.find((point) => point.level === share)?.mean ?? null)),
  ];
  const tools = pictureButtons(cause, () => chart(results, curves, cause, 720));
  return section(
    { id: cause, link: capitalize(cause), title, lead: LEADS[cause], tools },
    h(
      "div",
      { class: "panels wide" },
      h(
        "figure",
        { class: "panel" },
        responsive((width) => show(chart(results, curves, cause, width), title)).element,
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
