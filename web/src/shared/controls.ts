import { inkOn, segmentColor } from "./colors";
import { type Attributes, type Child, fill, h, svg } from "./dom";
import { downloadPicture } from "./download";
import { type Drawing, standalone } from "./figure";
import { isPrinting, onPrint } from "./print";

/** A longer list stays folded on paper, and says so. */
const MOST_PRINTED = 100;

const ICONS = {
  download: "M8 2v8m-3.5-3.5L8 10l3.5-3.5M3 13.5h10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  move: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2m-4 9 2 2 2-2M3.5 6l-2 2 2 2m9-4 2 2-2 2",
  pencil: "m10.5 3 2.5 2.5L5.5 13H3v-2.5z",
  theme: "M13.5 9.5a5.8 5.8 0 0 1-7-7 5.8 5.8 0 1 0 7 7z",
  undo: "M5.5 3 2.5 6l3 3m-3-3H10a3.5 3.5 0 0 1 0 7H7",
  close: "m4 4 8 8m0-8-8 8",
};

export const icon = (name: keyof typeof ICONS) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const button = (content: Child, onclick: () => void, attributes: Attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, content);

export const iconButton = (
  name: keyof typeof ICONS,
  label: string,
  onclick: () => void,
  attributes: Attributes = {},
) => button(icon(name), onclick, { class: "icon-button", title: label, "aria-label": label, ...attributes });

/** Makes a double click on a button in `element` count once, even if another button has taken its place. */
export function singleClicks(element: HTMLElement): void {
  const ignoreRepeat = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  element.addEventListener("click", ignoreRepeat, { capture: true });
}

/** A button that stays pressed. */
export function toggle(
  content: Child,
  on: boolean,
  change: (on: boolean) => void,
  attributes: Attributes = {},
) {
  const press = () => {
    element.ariaPressed = String(element.ariaPressed !== "true");
    change(element.ariaPressed === "true");
  };
  const element = button(content, press, { "aria-pressed": String(on), ...attributes });
  return element;
}

let groups = 0;

/** A row of radio buttons that looks like one control. */
export function choice<T>(
  label: string,
  options: [T, string][],
  chosen: T,
  change: (value: T) => void,
  test?: string,
) {
  const name = `choice-${groups++}`;
  const radio = ([value, text]: [T, string]) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name,
        checked: value === chosen,
        onchange: () => change(value),
        "data-key": `${label} ${text}`,
      }),
      text,
    );
  return h("div", { class: "choice", role: "radiogroup", "aria-label": label, test }, options.map(radio));
}

export function select(
  options: [value: string, text: string][],
  chosen: string,
  change: (value: string) => void,
  attributes: Attributes = {},
) {
  const option = ([value, text]: [string, string]) =>
    h("option", { value, selected: value === chosen }, text);
  const element = h("select", { onchange: () => change(element.value), ...attributes }, options.map(option));
  return element;
}

export const field = (label: string, control: HTMLElement) =>
  h("label", { class: "field" }, h("span", {}, label), control);

/** A segment's number on its color. */
export function badge(segment: number): HTMLElement {
  const color = segmentColor(segment);
  return h("span", { class: "badge", style: { background: color, color: inkOn(color) } }, segment);
}

export function pictureButtons(name: string, draw: () => Drawing): HTMLElement {
  const save = (type: "svg" | "png") =>
    button([icon("download"), type.toUpperCase()], () => downloadPicture(name, standalone(draw()), type), {
      test: `${name}-${type}`,
      "aria-label": `Download this view as ${type.toUpperCase()}`,
    });
  return h("div", { class: "buttons" }, save("svg"), save("png"));
}

/** Shows the first `limit` of `total` things, and a button for the rest. */
export function foldable(total: number, limit: number, noun: string, draw: (shown: number) => Child) {
  const element = h("div");
  let open = total <= limit + 2;
  const flip = () => {
    open = !open;
    redraw();
    // The button has moved, perhaps out of sight: go on from the first new line, or else follow the button.
    const next = open ? element.querySelectorAll<HTMLElement>("tbody > tr, li, dt")[limit] : undefined;
    if (next) next.tabIndex = -1;
    (next ?? element.querySelector<HTMLElement>(":scope > .more"))?.focus();
    const box = next?.closest(".scroll");
    (box && box.clientHeight < innerHeight ? box : document.activeElement)?.scrollIntoView({
      block: "nearest",
    });
  };
  const redraw = () => {
    const isWhole = open || (isPrinting() && total <= MOST_PRINTED);
    const label = open ? `Show only the first ${limit}` : `Show all ${total} ${noun}`;
    const more = button(label, flip, { class: "more", test: "more", "data-key": "more" });
    const cut =
      !isWhole &&
      h("p", { class: "print-only muted small" }, `These are the first ${limit} of ${total} ${noun}.`);
    fill(element, draw(isWhole ? total : limit), total > limit + 2 && more, cut);
  };
  redraw();
  onPrint(element, redraw);
  return { element, redraw };
}

/** A table in a box that scrolls sideways. Columns whose index is in `numeric` are set to the right. */
export function table(label: string, head: Child[], lines: Child[][], numeric: number[] = []): HTMLElement {
  const align = (i: number) => (numeric.includes(i) ? "numeric" : undefined);
  return h(
    "div",
    { class: "scroll", tabindex: 0, role: "region", "aria-label": label },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          head.map((cell, i) => h("th", { scope: "col", class: align(i) }, cell)),
        ),
      ),
      h(
        "tbody",
        {},
        lines.map((line) =>
          h(
            "tr",
            {},
            line.map((cell, i) => h("td", { class: align(i) }, cell)),
          ),
        ),
      ),
    ),
  );
}
