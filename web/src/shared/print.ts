/** Paper cannot scroll or unfold, so some parts are drawn again for it. */

/** The pixels inside a panel on A4 or Letter, at the zoom of the print styles. */
export const PAPER_WIDTH = 790;

let printing = false;

export const isPrinting = (): boolean => printing;

/** Calls `redraw` before and after printing, for as long as `element` is in the page. */
export function onPrint(element: HTMLElement, redraw: () => void): void {
  element.dataset.reprints = "";
  element.addEventListener("reprint", redraw);
}

function setPrinting(on: boolean): void {
  if (on === printing) return;
  printing = on;
  reprint(new Set());
}

/** A list that unfolds may bring new charts, which no frame will draw in time. */
function reprint(done: Set<Element>): void {
  const fresh = [...document.querySelectorAll("[data-reprints]")].filter((element) => !done.has(element));
  for (const element of fresh) if (element.isConnected) element.dispatchEvent(new Event("reprint"));
  if (fresh.length) reprint(new Set([...done, ...fresh]));
}

window.addEventListener("beforeprint", () => setPrinting(true));
window.addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
