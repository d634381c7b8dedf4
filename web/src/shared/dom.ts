/** Building elements. Strings always become text nodes, so nothing from a table is ever parsed as markup. */

import { isPrinting, onPrint, PAPER_WIDTH } from "./print";

export type Child = Node | string | number | null | undefined | false | Child[];

type Handlers = { [K in keyof HTMLElementEventMap as `on${K}`]?: (event: HTMLElementEventMap[K]) => void };

/** Attributes by name. `test` sets `data-test`; `style` goes through the CSSOM, which the page's policy allows. */
export type Attributes = Handlers & { style?: Record<string, string>; [name: string]: unknown };

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    if (child === null || child === undefined || child === false) return [];
    return typeof child === "number" ? String(child) : child;
  });
}

function furnish<E extends HTMLElement | SVGElement>(
  element: E,
  attributes: Attributes,
  children: Child[],
): E {
  const { style = {}, ...rest } = attributes;
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(rest)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value as EventListener);
    else element.setAttribute(name === "test" ? "data-test" : name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg<K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces the content of `parent`. The focus passes to the new element with the same `data-key`, if any. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...nodes(children));
  if (!focused) return;
  parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

/** A box whose content is drawn for its width in pixels: when the width changes, and on `redraw()`. */
export function responsive(draw: (width: number) => Child): { element: HTMLElement; redraw: () => void } {
  const element = h("div", { class: "chart" });
  let width = 0;
  const redraw = () => {
    if (isPrinting()) fill(element, draw(Math.min(width || element.clientWidth || PAPER_WIDTH, PAPER_WIDTH)));
    else if (width > 0) fill(element, draw(width));
  };
  onPrint(element, redraw);
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(element);
  return { element, redraw };
}
