import { leastIndex, range } from "d3-array";
import { type Child, fill, h } from "./dom";

const GAP = 14;
const box = h("div", {
  class: "tooltip",
  role: "tooltip",
  "aria-live": "polite",
  test: "tooltip",
  hidden: true,
});

export function hideTooltip(): void {
  box.hidden = true;
}

/** Shows the page's one tooltip beside a point of the window, on the side where it fits. */
export function showTooltip(at: { clientX: number; clientY: number }, ...content: Child[]): void {
  if (!box.isConnected) document.body.append(box);
  fill(box, content);
  box.hidden = false;
  const beside = (point: number, size: number, room: number) =>
    Math.max(4, point + GAP + size < room ? point + GAP : point - GAP - size);
  const x = beside(at.clientX, box.offsetWidth, document.documentElement.clientWidth);
  const y = beside(at.clientY, box.offsetHeight, window.innerHeight);
  box.style.transform = `translate(${x}px, ${y}px)`;
}

/** Lines of a name and a value, for a tooltip or a panel. */
export const pairs = (lines: [Child, Child][]): HTMLElement =>
  h(
    "dl",
    { class: "pairs" },
    lines.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

const MOVES: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** A finger leaves as soon as it is lifted, so what it tapped stays until the next tap. */
const hideUnlessTouched = (event: PointerEvent) => event.pointerType === "touch" || hideTooltip();

/**
 * Gives a chart tooltips by mouse, touch and keyboard alike. Its parts, which stand side by side,
 * are the elements with a `data-part`, or else `bands` of equal width. `tooltip` gets the number of one.
 */
export function explorable(
  chart: HTMLElement,
  label: string,
  tooltip: (part: number) => Child,
  bands = 0,
): void {
  let current = 0;
  const boxes = () => {
    if (!bands) return [...chart.querySelectorAll("[data-part]")].map((part) => part.getBoundingClientRect());
    const { x, y, width, height } = chart.getBoundingClientRect();
    return range(bands).map((i) => new DOMRect(x + (i * width) / bands, y, width / bands, height));
  };
  const point = (event: PointerEvent) => {
    current = leastIndex(boxes(), ({ x, width }) => Math.abs(x + width / 2 - event.clientX)) ?? 0;
    showTooltip(event, tooltip(current));
  };
  const step = (by: number) => {
    const all = boxes();
    current = Math.max(0, Math.min(all.length - 1, current + by));
    showTooltip(
      { clientX: all[current].x + all[current].width / 2, clientY: all[current].bottom },
      tooltip(current),
    );
  };
  const follow = () => chart.matches(":focus-visible") && step(0);
  Object.assign(chart, { tabIndex: 0, role: "application", ariaLabel: `${label}. Arrows read its values.` });
  chart.addEventListener("pointermove", point);
  chart.addEventListener("pointerup", point);
  chart.addEventListener("pointerleave", hideUnlessTouched);
  chart.addEventListener("focus", follow);
  chart.addEventListener("moved", follow);
  chart.addEventListener("blur", hideTooltip);
  chart.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideTooltip();
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    step(MOVES[event.key]);
  });
}

/** The keyboard's tooltip moves along when the focus scrolls the page; any other goes. */
function scrolled(): void {
  hideTooltip();
  document.activeElement?.dispatchEvent(new Event("moved"));
}

window.addEventListener("scroll", scrolled, { passive: true, capture: true });
window.addEventListener("pointerdown", hideTooltip, { capture: true });
