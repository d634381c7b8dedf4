import { type Child, fill, h } from "./dom";

const GAP = 14;
const box = h("div", { class: "tooltip", role: "tooltip", test: "tooltip", hidden: true });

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

window.addEventListener("scroll", hideTooltip, { passive: true });
