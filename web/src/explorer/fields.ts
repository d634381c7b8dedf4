/** The field, image or curve of each segment or unit. */

import { extent, max, range, sum } from "d3-array";
import { rgb } from "d3-color";
import { rampLegend, swatchLegend } from "../map/legend";
import { plot } from "../shared/axes";
import { EMPTY, ramp, type ScaleName, segmentColor } from "../shared/colors";
import { choice, field, pictureButtons, select } from "../shared/controls";
import { h, responsive, svg } from "../shared/dom";
import { arrange, type Drawing, heading, paragraph, place, show } from "../shared/figure";
import { number, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import {
  type FieldAxis,
  type Fields,
  MOST_UNITS,
  type Panel,
  type Pattern,
  segmentPatterns,
  selectedPatterns,
  unitPatterns,
} from "./patterns";
import type { Session } from "./session";

const GAP = 16;
const USUAL_WIDTH = 250;
const LEAST_WIDTH = 110;

interface Shown {
  panel: Panel;
  anomalies: boolean;
  byUnit: boolean;
}

/** The mean of the rows of some units; of the units themselves if they have none. */
function meanOf({ report: { hits } }: Session, { panel, anomalies }: Shown, units: number[]): Float64Array {
  const total = sum(units, (unit) => hits[unit]);
  const size = panel.overall.length;
  const mean = anomalies ? new Float64Array(size) : Float64Array.from(panel.overall);
  for (const unit of units) {
    const share = total ? hits[unit] / total : 1 / units.length;
    for (let i = 0; i < size; i++) mean[i] += share * panel.anomalies[unit * size + i];
  }
  return mean;
}

function raster(x: FieldAxis, values: ArrayLike<number>, color: (value: number) => string): string {
  const canvas = h("canvas", { width: x.labels.length, height: values.length / x.labels.length });
  const pixels = new ImageData(canvas.width, canvas.height);
  const known = new Map<string, number[]>();
  for (let i = 0; i < values.length; i++) {
    const name = color(values[i]);
    if (!known.has(name)) known.set(name, [rgb(name).r, rgb(name).g, rgb(name).b, 255]);
    pixels.data.set(known.get(name) ?? [], 4 * i);
  }
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas.toDataURL();
}

const image = (href: string, width: number, height: number, smooth: boolean): Drawing => ({
  width,
  height,
  content: svg("image", {
    href,
    width,
    height,
    preserveAspectRatio: "none",
    "image-rendering": smooth ? undefined : "pixelated",
    test: "field",
  }),
});

function curve({ x }: Panel, values: Float64Array, domain: number[], width: number): Drawing {
  const across = { title: x.name, domain: extent(x.places) as number[] };
  return plot({ width, height: 0.5 * width, x: across, y: { domain } }, (left, top) => {
    const points = range(values.length).filter((i) => Number.isFinite(values[i]));
    const line = points.map((i) => `${left(x.places[i]).toFixed(1)},${top(values[i]).toFixed(1)}`).join(" ");
    const style = { fill: "none", stroke: segmentColor(0), "stroke-width": 1.6 };
    return svg("polyline", { points: line, ...style, test: "field" });
  });
}

const ends = ({ labels }: FieldAxis) => `${labels[0]} to ${labels.at(-1)}`;
const extentOf = (x: FieldAxis, y: FieldAxis) =>
  `From left to right ${ends(x)}; from top to bottom ${ends(y)}.`;

/** The pictures of a row start at the same height, however long their titles are. */
function titled(titles: Drawing[], pictures: Drawing[], across: number): Drawing[] {
  return pictures.map(({ width, height, content }, i) => {
    const first = i - (i % across);
    const top = (max(titles.slice(first, first + across), (title) => title.height) ?? 0) + 2;
    return { width, height: top + height, content: [titles[i].content, place(0, top, content)] };
  });
}

function fieldsDrawing(session: Session, shown: Shown, patterns: Pattern[], width: number): Drawing {
  const { hits, shape } = session.report;
  const { panel, anomalies, byUnit } = shown;
  const means = patterns.map(({ units }) => meanOf(session, shown, units));
  const [least = 0, most = 0] = extent(means.flatMap((mean) => extent(mean)) as number[]);
  const reach = Math.max(-least, most);
  const [low, high] = anomalies ? [-reach, reach] : [least, most];
  const columns = byUnit ? (shape[1] ?? 0) : 0;
  const fitting = Math.max(2, Math.round(width / USUAL_WIDTH));
  const across = columns > 1 && width / columns >= LEAST_WIDTH ? columns : fitting;
  const side = Math.min(1.4 * USUAL_WIDTH, (width + GAP) / across - GAP);
  const scale: ScaleName = anomalies ? "diverging" : "viridis";
  const titles = patterns.map(({ key, name, units }) => {
    const share = percent(sum(units, (unit) => hits[unit]) / sum(hits));
    return paragraph(`${key} ${name} · ${share}`, side, { weight: 600 });
  });
  const pictures = means.map((mean) =>
    panel.y
      ? image(
          raster(panel.x, mean, ramp(scale, low, high)),
          side,
          side * panel.aspect,
          !mean.includes(Number.NaN),
        )
      : curve(panel, mean, [low, high], side),
  );
  const units = panel.units && ` (${panel.units})`;
  const words = `${panel.title}${units}${anomalies ? ", less its mean over all rows" : ""}.`;
  const parts = [arrange(titled(titles, pictures, across), across, GAP)];
  const format = (value: number) => number(value, high - low);
  if (panel.y) parts.push(rampLegend({ scale, low, high, format }, Math.min(width, 420)));
  parts.push(paragraph(panel.y ? `${words} ${extentOf(panel.x, panel.y)}` : words, width));
  return arrange(parts, 1, 10);
}

/** The pixels in their places, colored by segment, or by unit on a map with none. */
function pixelsDrawing(session: Session, { image: pixels }: Fields, width: number): Drawing | null {
  const patterns = session.segments.length ? segmentPatterns(session) : unitPatterns(session);
  if (!pixels?.y || !patterns.length) return null;
  const colors = new Map(patterns.flatMap(({ units }, i) => units.map((unit) => [unit, segmentColor(i)])));
  const side = Math.min(width, 520 / pixels.aspect);
  const href = raster(pixels.x, pixels.values, (unit) => colors.get(unit) ?? EMPTY);
  const swatches = patterns.map(({ key, name }, i) => ({ color: segmentColor(i), text: `${key} ${name}` }));
  return arrange([
    heading("Where they lie", width),
    image(href, side, side * pixels.aspect, false),
    swatchLegend(swatches, width),
    paragraph(extentOf(pixels.x, pixels.y), width),
  ]);
}

export function fieldsSection(session: Session): Section | null {
  const { fields } = session.report;
  if (!fields) return null;
  const hasSegments = session.segments.length > 0;
  const shown: Shown = { panel: fields.panels[0], anomalies: !!fields.panels[0].y, byUnit: !hasSegments };
  const draw = (width: number): Drawing => {
    const own = shown.byUnit ? unitPatterns(session) : segmentPatterns(session);
    const isShown = shown.byUnit ? own.length && session.state.selection.size < 2 : session.selectedSegment;
    const patterns = [...own, ...(isShown ? [] : selectedPatterns(session))];
    const main = patterns.length
      ? fieldsDrawing(session, shown, patterns, width)
      : paragraph("Select units on the map to see their mean field.", width);
    const pixels = pixelsDrawing(session, fields, width);
    return pixels ? arrange([main, pixels], 1, 24) : main;
  };
  const chart = responsive((width) => show(draw(width), "The field of each segment or unit"));
  session.watch(["partition", "names", "selection"], chart.redraw);
  const change = (changes: Partial<Shown>) => {
    Object.assign(shown, changes);
    chart.redraw();
  };
  const layers = fields.panels.map(({ title }, i): [string, string] => [`${i}`, title]);
  const kinds: [boolean, string][] = [
    [false, "Segments"],
    [true, "Units"],
  ];
  const forms: [boolean, string][] = [
    [true, "Anomalies"],
    [false, "Values"],
  ];
  const tools = [
    layers.length > 1 &&
      field(
        "Layer",
        select(layers, "0", (i) => change({ panel: fields.panels[+i] }), { test: "field-layer" }),
      ),
    hasSegments &&
      session.units.length <= MOST_UNITS &&
      choice("Fields of", kinds, false, (byUnit) => change({ byUnit }), "fields-of"),
    choice("Show", forms, shown.anomalies, (anomalies) => change({ anomalies }), "field-form"),
    pictureButtons("fields", () => draw(1000)),
  ];
  const noun = fields.panels[0].y ? "field" : "curve";
  const lead = [
    `The ${hasSegments ? `mean ${noun} of each segment` : `${noun} of each unit`}, and of the units selected on the map.`,
    fields.n_panels > layers.length && ` These are the first ${layers.length} of ${fields.n_panels} layers.`,
  ];
  return section(
    { id: "fields", link: "Patterns", title: "Patterns", lead, tools },
    h("figure", { class: "panel" }, chart.element),
  );
}
