/** How the document map is colored and labelled. */

import { max, min, range } from "d3-array";
import { interpolateRgb } from "d3-interpolate";
import type { Label } from "../map/labels";
import { rampLegend, swatchLegend } from "../map/legend";
import type { Picture } from "../map/marks";
import { center } from "../map/tiling";
import { EMPTY, INK, ramp, segmentColor } from "../shared/colors";
import type { Drawing } from "../shared/figure";
import { count, number } from "../shared/format";
import type { Library } from "./library";
import type { DocumentReport } from "./report";

/** The zoom factors at which topics give way to regions, regions to units, and one word to two. */
const [TOPICS_UNTIL, REGIONS_UNTIL, SECOND_WORDS] = [1.3, 2, 3.5];
const EVER = Number.POSITIVE_INFINITY;

export interface Layer {
  title: string;
  color: (unit: number) => string;
  legend: (width: number) => Drawing;
}

function scaled(title: string, values: number[], format: (value: number) => string): Layer {
  const [low, high] = [min(values) ?? Number.NaN, max(values) ?? Number.NaN];
  const color = ramp("viridis", low, high);
  const legend = (width: number) => rampLegend({ scale: "viridis", low, high, format }, width);
  return { title, color: (unit) => color(values[unit]), legend };
}

const counted = (title: string, counts: ArrayLike<number>): Layer =>
  scaled(
    title,
    Array.from(counts, (held) => held || Number.NaN),
    count,
  );

function topicLayer({ hits, unit_topics, topics }: DocumentReport): Layer {
  const fullest = max(hits) ?? 1;
  const strength = (unit: number) => 0.14 + 0.66 * Math.sqrt(hits[unit] / fullest);
  const swatches = topics.map(({ name }, topic) => ({ color: segmentColor(topic), text: name }));
  return {
    title: "Topics. The deeper the color, the more documents.",
    color: (unit) => interpolateRgb("#fff", segmentColor(unit_topics[unit]))(strength(unit)),
    legend: (width) => swatchLegend(swatches, width),
  };
}

export function layerOf({ report, state: { found, coloring } }: Library): Layer {
  if (found) return counted(`Documents that match${found.bound ? `, ${found.bound}` : ""}`, found.hits);
  if (coloring === "documents") return counted("Documents in each unit", report.hits);
  if (coloring === "topics") return topicLayer(report);
  return scaled("How unlike a unit is to its neighbors", Array.from(report.distances), (value) =>
    number(value),
  );
}

/** Topics and regions from afar; each unit's keyword from nearer, and then two of them. The `chosen` topic stays. */
function keywordLabels(
  { tiling, topics, regions, unit_keywords, hits }: DocumentReport,
  chosen: number | null,
): Label[] {
  const at = (unit: number) => center(tiling, unit);
  const fullest = range(hits.length).sort((a, b) => hits[b] - hits[a]);
  const labels: Label[] = [
    ...topics.map(({ name, anchor }, topic): Label => {
      const badge = { text: String(topic), color: segmentColor(topic) };
      return {
        at: at(anchor),
        text: name,
        badge,
        size: 13,
        zoom: [0, topic === chosen ? EVER : TOPICS_UNTIL],
      };
    }),
    ...regions.keywords.flatMap((words, region): Label[] => [
      { at: at(regions.anchors[region]), text: words[0], zoom: [0, TOPICS_UNTIL] },
      {
        at: at(regions.anchors[region]),
        text: words.join(", "),
        size: 14,
        zoom: [TOPICS_UNTIL, REGIONS_UNTIL],
      },
    ]),
    ...fullest.flatMap((unit): Label[] => [
      {
        at: at(unit),
        text: unit_keywords[unit][0],
        zoom: [hits.length > 80 ? REGIONS_UNTIL : 0, SECOND_WORDS],
      },
      { at: at(unit), text: unit_keywords[unit].slice(0, 2).join(", "), zoom: [SECOND_WORDS, EVER] },
    ]),
  ];
  return labels.filter(({ text }) => text);
}

function pins({ report, state: { answer } }: Library): Label[] {
  if (!answer || answer.unit < 0) return [];
  return [{ at: center(report.tiling, answer.unit), text: "", badge: { text: "★", color: INK } }];
}

export function pictureOf(library: Library, layer: Layer): Picture {
  const { report, state } = library;
  const near =
    state.answer && new Set([state.answer.unit, ...state.answer.documents.map(({ unit }) => unit)]);
  const lit = near ?? (state.selection.size > 1 ? state.selection : null);
  return {
    tiling: report.tiling,
    color: (unit) => (near && !near.has(unit) ? EMPTY : layer.color(unit)),
    faded: (unit) => !near && !!lit && !lit.has(unit),
    groups: report.unit_topics,
    labels: [
      ...pins(library),
      ...keywordLabels(report, library.selectedTopic()).filter(
        ({ badge }) => !badge || !(near || state.found),
      ),
    ],
  };
}
