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

/** `text`, cut with an ellipsis if it is wider than `width`. Only for words that also stand whole nearby. */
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

/** The pieces between which a line may break: words, and the letters of a word that is too wide by itself. */
function pieces(text: string, fits: (line: string) => boolean): string[] {
  const words = text.trim().split(/(?<=[\s_/]|\p{L}-)/u);
  return words.flatMap((word) => (fits(word) ? word : [...word]));
}

/** `text` in lines of at most `width` pixels. Nothing is left out. */
export function wrap(text: string, width: number, size: number, weight = 400): string[] {
  const fits = (line: string) => textWidth(line.trimEnd(), size, weight) <= width;
  const lines = [""];
  for (const piece of pieces(text, fits)) {
    const longer = lines[lines.length - 1] + piece;
    if (fits(longer)) lines[lines.length - 1] = longer;
    else lines.push(piece);
  }
  return lines.filter(Boolean);
}

interface TextStyle {
  size?: number;
  weight?: number;
  /** Which part of each line stands at x = 0. */
  anchor?: "start" | "middle" | "end";
}

/** Wrapped text whose top is at y = 0. The drawing is as wide as its longest line. */
export function paragraph(text: string, width: number, style: TextStyle = {}): Drawing {
  const { size = 12, weight = 400, anchor } = style;
  const lines = wrap(text, width, size, weight);
  const spans = lines.map((line, i) => svg("tspan", { x: 0, y: size + i * (size + 4) }, line));
  return {
    width: Math.max(0, ...lines.map((line) => textWidth(line.trimEnd(), size, weight))),
    height: lines.length * (size + 4),
    content: svg("text", { "font-size": size, "font-weight": weight, "text-anchor": anchor }, spans),
  };
}

export const heading = (text: string, width: number, size = 15): Drawing => ({
  ...paragraph(text, width, { size, weight: 600 }),
  width,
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
  const width = Math.ceil(drawing.width) + 32;
  const height = Math.ceil(drawing.height) + 32;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, height, "font-family": FONT, color: INK, fill: INK },
    svg("rect", { width, height, fill: "#fff" }),
    place(16, 16, drawing.content),
  );
}
