/** Drawings that stand alone: black on white whatever the page's theme, with no style sheet. */

import { INK } from "./colors";
import { type Child, svg } from "./dom";

export const FONT =
  'Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';

const ruler = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;

export function textWidth(text: string, size: number, weight = 400): number {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

/** `text`, cut with an ellipsis if it is wider than `width` pixels. */
export function fitText(text: string, width: number, size: number, weight = 400): string {
  if (textWidth(text, size, weight) <= width) return text;
  const letters = [...text].slice(0, 200);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`, size, weight) > width) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

/** A drawing with its size, which can be shown in the page or laid out with others. */
export interface Drawing {
  width: number;
  height: number;
  content: Child;
}

export const place = (x: number, y: number, content: Child) =>
  svg("g", { transform: `translate(${x},${y})` }, content);

export const show = ({ width, height, content }: Drawing, label: string) =>
  svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": label,
      fill: "currentColor",
    },
    content,
  );

export const heading = (text: string, width: number, size = 15): Drawing => ({
  width,
  height: size + 4,
  content: svg("text", { y: size, "font-size": size, "font-weight": 600 }, fitText(text, width, size, 600)),
});

/** Lays drawings out in rows of `across`. */
export function arrange(drawings: Drawing[], across = 1, gap = 8): Drawing {
  const step = Math.max(...drawings.map((drawing) => drawing.width)) + gap;
  const content = [];
  let y = 0;
  for (let first = 0; first < drawings.length; first += across) {
    const row = drawings.slice(first, first + across);
    content.push(row.map((drawing, i) => place(i * step, y, drawing.content)));
    y += Math.max(...row.map((drawing) => drawing.height)) + gap;
  }
  return { width: Math.min(across, drawings.length) * step - gap, height: y - gap, content };
}

export function standalone(drawing: Drawing): SVGSVGElement {
  const [width, height] = [Math.ceil(drawing.width) + 32, Math.ceil(drawing.height) + 32];
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, height, "font-family": FONT, color: INK, fill: INK },
    svg("rect", { width, height, fill: "#fff" }),
    place(16, 16, drawing.content),
  );
}
