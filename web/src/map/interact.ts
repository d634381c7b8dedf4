/** Pointing at a map, picking units and drawing a lasso, by pointer or by keyboard. */

import { pointer } from "d3-selection";
import { type Child, fill, h, svg } from "../shared/dom";
import { hideTooltip, showTooltip } from "../shared/tooltip";
import { type Point, step, unitCount, unitsWithin } from "./tiling";
import type { MapView } from "./view";

export interface Handlers {
  /** The unit under the pointer or the keyboard's cursor; -1 for none. */
  hover?: (unit: number) => void;
  /** Units were clicked or lassoed; none for a click outside the map. `add` says that Shift was held. */
  pick?: (units: number[], add: boolean) => void;
  tooltip?: (unit: number) => Child;
  /** Whether a drag draws a lasso just now. */
  lasso?: () => boolean;
}

const DRAG_PIXELS = 5;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function point(
  view: MapView,
  handlers: Handlers,
  unit: number,
  at?: { clientX: number; clientY: number },
): void {
  view.hover(unit);
  handlers.hover?.(unit);
  if (unit >= 0 && at && handlers.tooltip) showTooltip(at, handlers.tooltip(unit));
  else hideTooltip();
}

export function followPointer(view: MapView, handlers: Handlers): void {
  const { element } = view;
  let trail: Point[] = [];
  let dragged = false;
  const drop = () => {
    trail = [];
    fill(view.overlay);
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    trail = [pointer(event, element)];
    dragged = false;
    if (handlers.lasso?.()) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const [x, y] = pointer(event, element);
    if (!event.buttons) trail = [];
    if (!trail.length) return point(view, handlers, view.unitAt([x, y]), event);
    dragged ||= Math.hypot(x - trail[0][0], y - trail[0][1]) > DRAG_PIXELS;
    if (!dragged) return;
    point(view, handlers, -1);
    trail.push([x, y]);
    if (handlers.lasso?.()) fill(view.overlay, svg("polygon", { class: "lasso", points: trail.join(" ") }));
  });
  element.addEventListener("pointerup", (event) => {
    const loop = trail.map((pixel) => view.toPlane(pixel));
    drop();
    if (!loop.length) return;
    hideTooltip();
    if (!dragged)
      handlers.pick?.(
        [view.unitAt(pointer(event, element))].filter((unit) => unit >= 0),
        event.shiftKey,
      );
    else if (handlers.lasso?.()) handlers.pick?.(unitsWithin(view.tiling, loop), event.shiftKey);
  });
  element.addEventListener("pointercancel", drop);
  element.addEventListener("pointerleave", () => point(view, handlers, -1));
}

function followKeyboard(view: MapView, handlers: Handlers): void {
  const { element } = view;
  const spoken = h("div", { class: "unseen", "aria-live": "polite" });
  let cursor = 0;
  let lean = 1;
  const show = () => {
    cursor = Math.min(cursor, unitCount(view.tiling) - 1);
    if (cursor < 0) return;
    element.dispatchEvent(new CustomEvent("reveal", { detail: view.pixelOf(cursor) }));
    const [x, y] = view.pixelOf(cursor);
    const box = element.getBoundingClientRect();
    point(view, handlers, cursor, { clientX: box.left + x, clientY: box.top + y });
    fill(spoken, handlers.tooltip?.(cursor));
  };
  Object.assign(element, { tabIndex: 0, role: "application" }).append(spoken);
  element.addEventListener("focus", () => element.matches(":focus-visible") && show());
  element.addEventListener("blur", () => point(view, handlers, -1));
  element.addEventListener("pointerup", (event) => {
    cursor = Math.max(0, view.unitAt(pointer(event, element)));
  });
  element.addEventListener("keydown", (event) => {
    if (cursor < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const from = cursor;
      lean = -lean;
      cursor = step(view.tiling, cursor, ARROWS[event.key], lean);
      if (event.shiftKey) handlers.pick?.([from, cursor], true);
      show();
    } else if (event.key === "Enter" || event.key === " ") handlers.pick?.([cursor], event.shiftKey);
    else if (event.key === "Escape") handlers.pick?.([], false);
    else return;
    event.preventDefault();
  });
}

export function interact(view: MapView, handlers: Handlers): void {
  followPointer(view, handlers);
  followKeyboard(view, handlers);
}
