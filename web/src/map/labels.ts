import { INK, inkOn } from "../shared/colors";
import { svg } from "../shared/dom";
import { fitText, place, textWidth } from "../shared/figure";
import { isSmall, type Projection } from "./marks";
import type { Box, Point } from "./tiling";

export interface Label {
  at: Point;
  text: string;
  /** Makes the label a pill that starts with a colored disc. Where the text has no room, the disc stays. */
  badge?: { text: string; color: string };
  /** In pixels; 12 by default. */
  size?: number;
  /** The label shows from the first zoom factor up to the second. */
  zoom?: [number, number];
}

const DISC = 20;

export function disc({ text, color }: { text: string; color: string }): SVGElement[] {
  const style = { "text-anchor": "middle", "font-size": 11, "font-weight": 700, fill: inkOn(color) };
  return [svg("circle", { r: 9, fill: color }), svg("text", { y: 4, ...style }, text)];
}

function pill({ badge, size = 12 }: Label, text: string, width: number): SVGElement[] {
  const outline = { fill: "#fff", stroke: "#0003", "stroke-width": 0.8 };
  return [
    svg("rect", { x: -width / 2, y: -11, width, height: 22, rx: 11, ...outline }),
    place(11 - width / 2, 0, badge && disc(badge)),
    svg(
      "text",
      { x: DISC + 4 - width / 2, y: size / 3 + 0.3, "font-size": size, "font-weight": 600, fill: INK },
      text,
    ),
  ];
}

function haloed({ size = 12 }: Label, text: string): SVGElement {
  const halo = {
    stroke: "#fff",
    "stroke-width": size / 4,
    "stroke-linejoin": "round",
    "paint-order": "stroke",
  };
  const style = { "text-anchor": "middle", "font-size": size, "font-weight": 600, fill: INK };
  return svg("text", { y: size / 3, ...halo, ...style }, text);
}

const overlap = (a: Box, b: Box) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** The room that a label takes, moved as little as keeps it in view. */
function room(label: Label, text: string, [x, y]: Point, view: Projection): Box {
  const size = label.size ?? 12;
  const letters = textWidth(text, size, 600);
  const width = label.badge ? DISC + 2 + (text ? letters + 11 : 0) : letters + 4;
  const height = label.badge ? 22 : size + 2;
  const left = Math.max(2, Math.min(view.width - width - 2, x - width / 2));
  const top = Math.max(2, Math.min(view.height - height - 2, y - height / 2));
  return [left, top, left + width, top + height];
}

/** Draws the labels that are in view and have room, each as fully as it fits. */
export function drawLabels(labels: Label[], view: Projection, zoom: number): SVGElement[] {
  const shown = labels
    .filter(({ zoom: [from, to] = [0, Number.POSITIVE_INFINITY] }) => from <= zoom && zoom < to)
    .map((label) => ({
      label,
      at: [label.at[0] * view.k + view.dx, label.at[1] * view.k + view.dy] as Point,
    }))
    .filter(({ at: [x, y] }) => x >= 0 && y >= 0 && x <= view.width && y <= view.height);
  const discs = new Map(
    shown.filter(({ label }) => label.badge).map(({ label, at }) => [label, room(label, "", at, view)]),
  );
  const taken: Box[] = [];
  return shown.flatMap(({ label, at }) => {
    discs.delete(label);
    for (const limit of label.badge
      ? [...(isSmall(view) ? [] : [Math.min(260, view.width / 2.6), 130, 80]), 0]
      : [240]) {
      const text = limit ? fitText(label.text, limit, label.size ?? 12, 600) : "";
      const box = room(label, text, at, view);
      const clashes = (other: Box) => overlap(box, other);
      if (limit && (taken.some(clashes) || [...discs.values()].some(clashes))) continue;
      taken.push(box);
      const content = label.badge ? pill(label, text, box[2] - box[0]) : haloed(label, text);
      return place((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, content);
    }
    return [];
  });
}
