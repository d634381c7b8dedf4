/** Where on the map rows came and went. */

import { sum } from "d3-array";
import { interpolateRdBu } from "d3-scale-chromatic";
import { followPointer } from "../map/interact";
import { swatchLegend } from "../map/legend";
import { center } from "../map/tiling";
import { MapView } from "../map/view";
import { segmentColor } from "../shared/colors";
import { pictureButtons } from "../shared/controls";
import { h, responsive } from "../shared/dom";
import { arrange, show } from "../shared/figure";
import { count, number } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { pairs } from "../shared/tooltip";
import { type Changes, tag } from "./changes";

/** Each step's upper bound of growth, and its name. */
const STEPS: [number, string][] = [
  [1 / 2, "under half"],
  [4 / 5, "fewer"],
  [5 / 4, "about the same"],
  [2, "more"],
  [Number.POSITIVE_INFINITY, "over double"],
];
const COLORS = [0.1, 0.3, 0.5, 0.7, 0.9].map(interpolateRdBu);

const legend = (width: number) =>
  swatchLegend(
    STEPS.map(([, text], i) => ({ color: COLORS[i], text })),
    width,
  );

export function mapSection({ map, segments }: Changes): Section {
  const title = "Where rows came and went";
  const view = new MapView(title);
  view.draw({
    tiling: map.tiling,
    color: (unit) => COLORS[STEPS.findIndex(([most]) => map.growth[unit] < most)],
    groups: map.units,
    labels: segments.map(({ number, name }) => ({
      at: center(map.tiling, map.anchors[number]),
      text: name,
      badge: { text: String(number), color: segmentColor(number) },
    })),
  });
  const rows = (hits: typeof map.now, unit: number) =>
    `${count(hits[unit])} (${number((100 * hits[unit]) / (sum(hits) || 1))}%)`;
  const tooltip = (unit: number) => [
    tag(segments[map.units[unit]]),
    pairs([
      ["Rows before", rows(map.before, unit)],
      ["Rows now", rows(map.now, unit)],
    ]),
  ];
  followPointer(view, { tooltip });
  const lead =
    "Each unit's share of the new rows against its share of the training rows. " +
    "A unit is pooled with its neighbors, so that a few rows more or less leave it gray.";
  const tools = pictureButtons("growth", () => arrange([view.drawing(), legend(view.drawing().width)]));
  const key = responsive((width) => show(legend(width), "Legend"));
  return section(
    { id: "map", link: "Map", title, lead, tools },
    h("figure", { class: "panel stack" }, key.element, view.element),
  );
}
