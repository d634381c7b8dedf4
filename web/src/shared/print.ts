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
  for (const element of document.querySelectorAll("[data-reprints]"))
    element.dispatchEvent(new Event("reprint"));
}

window.addEventListener("beforeprint", () => setPrinting(true));
window.addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
