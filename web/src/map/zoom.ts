import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { icon, iconButton, toggle } from "../shared/controls";
import { h } from "../shared/dom";
import { type Point, unitCount } from "./tiling";
import type { MapView } from "./view";

const STEP = 1.6;
/** Up to this many units, painting afresh keeps pace with a gesture. */
const LIVE_UNITS = 1200;

export interface Zooming {
  /** Buttons to put in a corner of the map. */
  controls: HTMLElement;
  /** Whether a drag moves the map just now, and so cannot draw a lasso. */
  panning: () => boolean;
  reset: () => void;
}

/**
 * Zooms by buttons, keys, a pinch, or the wheel with Ctrl; the wheel alone still scrolls the page.
 * Buttons and keys zoom on the unit that `focus` gives, or with -1 on the middle.
 */
export function zoomable(view: MapView, { lasso = false, focus = (): number => -1 } = {}): Zooming {
  let panning = !lasso;
  const target = select(view.element);
  const behavior = zoom<HTMLElement, unknown>()
    .scaleExtent([1, 40])
    .wheelDelta((event) => Math.max(-0.5, Math.min(0.5, -event.deltaY * (event.deltaMode ? 0.2 : 0.01))))
    .filter((event) => {
      if (event.type === "wheel") return event.ctrlKey || event.metaKey;
      return event.type !== "dblclick" && (panning || event.button === 1 || event.touches?.length > 1);
    })
    .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      if (sourceEvent) view.zoomTo(transform, unitCount(view.tiling) > LIVE_UNITS);
    })
    .on("end", ({ transform }) => view.zoomTo(transform));
  const reset = () => behavior.transform(target, zoomIdentity);
  const centerOn = (pixel: Point) =>
    behavior.translateTo(target, ...zoomTransform(view.element).invert(pixel));
  const scaleBy = (factor: number) => () => {
    behavior.scaleBy(target, factor);
    if (factor !== 1 && focus() >= 0) centerOn(view.pixelOf(focus()));
  };
  target.call(behavior);
  view.element.classList.toggle("lassoing", lasso);

  new ResizeObserver(([{ contentRect }]) => {
    behavior.translateExtent([
      [0, 0],
      [contentRect.width, contentRect.height],
    ]);
    if (zoomTransform(view.element).k > 1) scaleBy(1)();
  }).observe(view.element);

  const keys: Record<string, () => void> = {
    "+": scaleBy(STEP),
    "=": scaleBy(STEP),
    "-": scaleBy(1 / STEP),
    0: reset,
  };
  view.element.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || keys[event.key]?.());
  view.element.addEventListener("reveal", (event) => {
    const [x, y] = (event as CustomEvent<Point>).detail;
    if (x > 0 && y > 0 && x < view.element.clientWidth && y < view.element.clientHeight) return;
    centerOn([x, y]);
  });

  const setPanning = (on: boolean) => {
    panning = on;
    view.element.classList.toggle("panning", on);
  };
  const label = "Drag to move the map";
  const controls = h(
    "div",
    { class: "buttons zoom" },
    lasso &&
      toggle(icon("move"), false, setPanning, {
        class: "icon-button",
        title: label,
        "aria-label": label,
        test: "pan",
      }),
    iconButton("minus", "Zoom out", scaleBy(1 / STEP), { test: "zoom-out" }),
    iconButton("plus", "Zoom in", scaleBy(STEP), { test: "zoom-in" }),
    iconButton("fit", "Show the whole map", reset, { test: "zoom-reset" }),
  );
  return { controls, panning: () => panning, reset };
}
