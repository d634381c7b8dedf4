/** The frame of every chart: two axes whose margins are measured from their labels, so that none is cut. */

import { max, range } from "d3-array";
import { type ScaleLinear, scaleLinear } from "d3-scale";
import { type Child, svg } from "./dom";
import { type Drawing, paragraph, place, textWidth } from "./figure";
import { number } from "./format";

export type Scale = ScaleLinear<number, number>;

interface Numeric {
  title?: string;
  /** Widened to round values. */
  domain: number[];
  format?: (value: number) => string;
  /** Whether only whole numbers are marked. */
  whole?: boolean;
}

/** Name `i` stands at `i` on the scale, in the middle of a band that is 1 wide. The first is left, or on top. */
interface Named {
  title?: string;
  names: string[];
  /** Whether the names are a sequence, such as months, of which some can be left out. */
  sequence?: boolean;
  /** Drawn before each name of an upright axis, centered in 20 pixels. */
  badge?: (i: number) => Child;
}

export type Axis = Numeric | Named;

export interface Frame {
  width: number;
  /** Of the area inside the axes. Names down the side make it taller if they need to. */
  height?: number;
  x: Axis;
  y: Axis;
  /** Pixels kept free on the right, for the chart's own labels. */
  right?: number;
}

const SIZE = 11;
const NAME_SIZE = 12;
const GAP = 8;
const BADGE = 24;
const TOP = 8;
const FAINT = { "font-size": SIZE, opacity: 0.75 };

const widest = (texts: string[], size = SIZE) => Math.ceil(max(texts, (text) => textWidth(text, size)) ?? 0);
const rule = (d: string) => svg("path", { d, stroke: "currentColor", opacity: 0.12 });

function scaleOf(axis: Axis, ends: number[], n: number): Scale {
  return "names" in axis
    ? scaleLinear([-0.5, axis.names.length - 0.5], ends)
    : scaleLinear(axis.domain, ends).nice(n);
}

function ticksOf(axis: Numeric, n: number): { value: number; text: string }[] {
  const scale = scaleOf(axis, [0, 1], n);
  const [low, high] = scale.domain();
  const format = axis.format ?? ((value: number) => number(value, Math.abs(high - low)));
  const values = scale.ticks(n).filter((value) => !axis.whole || Number.isInteger(value));
  return values.map((value) => ({ value, text: format(value) }));
}

/** The upright axis: the room it takes, its scale, and its drawing for an area that ends at `right`. */
interface Side {
  left: number;
  y: Scale;
  draw: (right: number) => Child;
}

function numbersDown(axis: Numeric, height: number): Side {
  const n = Math.max(2, height / 55);
  const ticks = ticksOf(axis, n);
  const left = widest(ticks.map(({ text }) => text)) + GAP;
  const y = scaleOf(axis, [height, 0], n);
  const draw = (right: number) =>
    ticks.map(({ value, text }) => [
      rule(`M${left} ${y(value)}H${right}`),
      svg("text", { ...FAINT, x: left - 6, y: y(value) + 4, "text-anchor": "end" }, text),
    ]);
  return { left, y, draw };
}

function namesDown(axis: Named, width: number, height?: number): Side {
  const indent = axis.badge ? BADGE : 0;
  const room = Math.min(widest(axis.names, NAME_SIZE) + 1, 0.4 * width, 320);
  const names = axis.names.map((name) => paragraph(name, room, { size: NAME_SIZE }));
  const needed = names.length * ((max(names, (name) => name.height) ?? 0) + (height ? 0 : 12));
  const y = scaleOf(axis, [0, Math.max(height ?? 0, needed)], 0);
  const draw = () =>
    names.map((name, i) => [
      axis.badge && place(10, y(i), axis.badge(i)),
      place(indent, y(i) - name.height / 2, name.content),
    ]);
  return { left: indent + room + 2 * GAP, y, draw };
}

function numbersAcross(axis: Numeric, x: Scale, n: number, height: number): Drawing {
  const ticks = ticksOf(axis, n);
  const step = ticks.length > 1 ? Math.abs(x(ticks[1].value) - x(ticks[0].value)) : 1;
  const every = Math.ceil((widest(ticks.map(({ text }) => text)) + GAP) / step);
  const content = ticks.map(({ value, text }, i) => [
    rule(`M${x(value)} 0v${-height}`),
    i % every === 0 && svg("text", { ...FAINT, x: x(value), y: 16, "text-anchor": "middle" }, text),
  ]);
  return { width: 0, height: 22, content };
}

/** Every second, third, ... name, as many as have room. */
function sequenceAcross({ names }: Named, x: Scale, width: number): Drawing {
  const step = x(1) - x(0);
  const room = widest(names) + 2 * GAP;
  const every = [1, 2, 3, 4, 6, 12].find((n) => n * step >= room) ?? Math.ceil(room / step);
  const content = range(0, names.length, every)
    .filter((i) => Math.min(x(i), width - x(i)) >= room / 2 - 2 * GAP)
    .map((i) => svg("text", { ...FAINT, x: x(i), y: 16, "text-anchor": "middle" }, names[i]));
  return { width, height: 22, content };
}

/** Names are wrapped under their bands or, if a word is wider than a band, turned to read upward. */
function namesAcross({ names }: Named, x: Scale): Drawing {
  const step = x(1) - x(0);
  const level = widest(names.flatMap((name) => name.split(" "))) <= step - 2;
  if (level) {
    const blocks = names.map((name) => paragraph(name, step - 2, { size: SIZE, anchor: "middle" }));
    const content = blocks.map((block, i) => place(x(i), 4, block.content));
    return { width: 0, height: 6 + (max(blocks, (block) => block.height) ?? 0), content };
  }
  const size = Math.min(SIZE, step);
  const lines = Math.max(1, Math.floor(step / (size + 4)) - 1);
  const blocks = names.map((name) =>
    paragraph(name, Math.max(100, (1.2 * widest(names, size)) / lines), { size, anchor: "end" }),
  );
  const content = blocks.map((block, i) =>
    svg("g", { transform: `translate(${x(i) - block.height / 2},6) rotate(-90)` }, block.content),
  );
  return { width: 0, height: 8 + (max(blocks, (block) => block.width) ?? 0), content };
}

/** Draws `marks` between two axes. The upright axis has its title above it, so that no text needs turning. */
export function plot(frame: Frame, marks: (x: Scale, y: Scale) => Child): Drawing {
  const { width, x: across, y: upright } = frame;
  const side =
    "names" in upright ? namesDown(upright, width, frame.height) : numbersDown(upright, frame.height ?? 200);
  const height = Math.max(...side.y.range());
  const n = Math.max(2, (width - side.left) / 110);
  const overhang = "names" in across ? 0 : textWidth(ticksOf(across, n).at(-1)?.text ?? "", SIZE) / 2;
  const right = width - Math.max(frame.right ?? 0, overhang);
  const x = scaleOf(across, [side.left, right], n);
  const foot = !("names" in across)
    ? numbersAcross(across, x, n, height)
    : (across.sequence ? sequenceAcross : namesAcross)(across, x, width);
  const above = paragraph(upright.title ?? "", width, { size: SIZE });
  const middle = (side.left + right) / 2;
  const below = paragraph(across.title ?? "", 2 * Math.min(middle, width - middle), {
    size: SIZE,
    anchor: "middle",
  });
  const top = above.height + TOP;
  const titles = [above.content, place(middle, top + height + foot.height, below.content)];
  const content = [
    svg("g", { opacity: FAINT.opacity, test: "axis-titles" }, titles),
    place(0, top, [side.draw(right), place(0, height, foot.content), marks(x, side.y)]),
  ];
  return { width, height: top + height + foot.height + below.height, content };
}
