import "./map.css";
import { fill, h, svg } from "../shared/dom";
import type { Drawing } from "../shared/figure";
import { drawLabels } from "./labels";
import {
  borderMarks,
  fit,
  isFine,
  outlineMarks,
  type Picture,
  type Projection,
  paint,
  pictureMarks,
  toPaths,
} from "./marks";
import { schedule } from "./painter";
import { bounds, center, type Point, type Tiling, unitAt } from "./tiling";

const NOTHING: Picture = { tiling: { centers: [], edges: [] }, color: () => "none" };

/** A zoom factor and a shift in pixels. */
export interface Zoom {
  k: number;
  x: number;
  y: number;
}

/**
 * Shows a picture of a map: the cells on a canvas, and borders, outlines and labels in SVG above it.
 *
 * It only draws. `interact` adds the pointer and the keyboard, and `zoomable` adds zooming.
 */
export class MapView {
  readonly element: HTMLElement;
  /** Drawn over everything else, in pixels. */
  readonly overlay = svg("g");
  private canvas = h("canvas");
  private layers = {
    borders: svg("g", { test: "border-lines" }),
    selection: svg("g", { test: "outline" }),
    labels: svg("g", { test: "labels" }),
    hover: svg("g", { test: "cursor" }),
  };
  private sheet = svg(
    "svg",
    { "aria-hidden": "true" },
    this.layers.borders,
    this.layers.selection,
    this.layers.hover,
    this.layers.labels,
    this.overlay,
  );
  private picture = NOTHING;
  private selection: ReadonlySet<number> = new Set();
  private hovered = -1;
  private size: Point = [0, 0];
  private zoom: Zoom = { k: 1, x: 0, y: 0 };
  private painted = this.zoom;

  constructor(label: string, test = "map-view") {
    this.element = h(
      "div",
      { class: "map-view", role: "img", "aria-label": label, test },
      this.canvas,
      this.sheet,
    );
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      this.size = [contentRect.width, contentRect.height];
      this.redraw();
    }).observe(this.element);
  }

  get tiling(): Tiling {
    return this.picture.tiling;
  }

  /** Shows `picture` in this frame, or with `later` when the page has time for it. */
  draw(picture: Picture, later = false): void {
    this.picture = picture;
    const [left, top, right, bottom] = picture.bounds ?? bounds(picture.tiling);
    this.element.style.setProperty(
      "--aspect",
      String(Math.max(0.7, Math.min(6, (right - left) / (bottom - top) || 1))),
    );
    this.redraw = later ? () => schedule(this.render) : this.render;
    this.redraw();
  }

  /** Changes the borders alone, which needs no painting. */
  regroup(groups: Picture["groups"]): void {
    this.picture = { ...this.picture, groups };
    const view = this.projection();
    this.layers.borders.classList.toggle("themed", !isFine(view));
    fill(this.layers.borders, toPaths(borderMarks(this.picture, view)));
  }

  /** Outlines a set of units. */
  select(units: ReadonlySet<number>): void {
    this.selection = units;
    fill(this.layers.selection, toPaths(outlineMarks(this.tiling, this.projection(), units)));
  }

  /** Outlines one unit; none for -1. */
  hover(unit: number): void {
    this.hovered = unit;
    fill(this.layers.hover, toPaths(outlineMarks(this.tiling, this.projection(), new Set([unit]))));
  }

  /** While `moving`, the last painting is only stretched, which costs nothing however large the map. */
  zoomTo(zoom: Zoom, moving = false): void {
    this.zoom = zoom;
    if (!moving) {
      this.render();
      return;
    }
    const k = zoom.k / this.painted.k;
    this.canvas.style.transform = `translate(${zoom.x - k * this.painted.x}px, ${zoom.y - k * this.painted.y}px) scale(${k})`;
    this.annotate();
  }

  /** The point of the plane under a pixel of the view. */
  toPlane([x, y]: Point): Point {
    const { k, dx, dy } = this.projection();
    return [(x - dx) / k, (y - dy) / k];
  }

  pixelOf(unit: number): Point {
    const { k, dx, dy } = this.projection();
    const [x, y] = center(this.tiling, unit);
    return [x * k + dx, y * k + dy];
  }

  unitAt(pixel: Point): number {
    return unitAt(this.tiling, this.toPlane(pixel), 12 / this.projection().k);
  }

  /** What the view shows, as vectors. */
  drawing(): Drawing {
    const view = this.projection();
    const marks = [
      ...pictureMarks(this.picture, view),
      ...borderMarks(this.picture, view),
      ...outlineMarks(this.tiling, view, this.selection),
    ];
    const labels = drawLabels(this.picture.labels ?? [], view, this.zoom.k);
    const { width, height } = view;
    return { width, height, content: svg("svg", { width, height }, toPaths(marks), labels) };
  }

  private projection(): Projection {
    const whole = fit(this.picture, ...this.size);
    const { k, x, y } = this.zoom;
    return { ...whole, k: whole.k * k, dx: whole.dx * k + x, dy: whole.dy * k + y };
  }

  private render = (): void => {
    const [width, height] = this.size;
    if (!width) return;
    // At least two pixels to a point, so that the canvas also prints sharply.
    const density = Math.max(2, window.devicePixelRatio);
    Object.assign(this.canvas, { width: Math.round(width * density), height: Math.round(height * density) });
    const context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
    context.scale(density, density);
    paint(context, pictureMarks(this.picture, this.projection()));
    this.painted = this.zoom;
    this.canvas.style.transform = "";
    this.sheet.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.annotate();
  };

  private redraw = this.render;

  private annotate(): void {
    fill(this.layers.labels, drawLabels(this.picture.labels ?? [], this.projection(), this.zoom.k));
    this.regroup(this.picture.groups);
    this.select(this.selection);
    this.hover(this.hovered);
  }
}
