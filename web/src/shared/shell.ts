/** The frame of every page: a bar of links on top, and titled sections. */

import "./base.css";
import { iconButton } from "./controls";
import { type Child, h, svg } from "./dom";
import { recall, remember } from "./memory";

export interface Section {
  id: string;
  /** The word in the bar. */
  link: string;
  element: HTMLElement;
}

interface Heading {
  id: string;
  link: string;
  title: string;
  lead?: Child;
  tools?: Child;
}

export function section({ id, link, title, lead, tools }: Heading, ...content: Child[]): Section {
  const words = h("div", {}, h("h2", {}, title), lead ? h("p", { class: "lead" }, lead) : null);
  const header = h("header", {}, words, tools ? h("div", { class: "tools" }, tools) : null);
  return { id, link, element: h("section", { id, test: id, tabindex: -1 }, header, content) };
}

/** Scrolls by hand, because in a notebook's frame a link to `#id` would load the notebook. */
export function goTo(element: HTMLElement): void {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}

function logo(): SVGElement {
  const cell = (x: number, y: number, fill: string) =>
    svg("path", { d: `M${x} ${y}l4.7 2.7v5.4l-4.7 2.7-4.7-2.7v-5.4z`, fill });
  const cells = [cell(11, 0.5, "#e69f00"), cell(5.6, 9.8, "#2b7bba"), cell(16.4, 9.8, "#12a37a")];
  return svg("svg", { viewBox: "0 0 22 22", width: 22, height: 22, "aria-hidden": "true" }, cells);
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  remember("theme", dataset.theme);
}

function centerOf(element: HTMLElement): number {
  const { x, width } = element.getBoundingClientRect();
  return x + width / 2;
}

function links(sections: Section[]): HTMLElement {
  const link = ({ id, link, element }: Section) => {
    const onclick = (event: Event) => {
      event.preventDefault();
      goTo(element);
    };
    const anchor = h("a", { href: `#${id}`, onclick }, link);
    const mark = (entries: IntersectionObserverEntry[]) => {
      anchor.ariaCurrent = String(entries.at(-1)?.isIntersecting);
      // In a narrow window the links scroll sideways.
      if (anchor.ariaCurrent === "true") nav.scrollLeft += centerOf(anchor) - centerOf(nav);
    };
    new IntersectionObserver(mark, { rootMargin: "-30% 0px -70% 0px" }).observe(element);
    return anchor;
  };
  const nav = h("nav", { "aria-label": "Sections" }, sections.map(link));
  return nav;
}

/** The bar, with `tools` at its right end, and then the sections. */
export function shell(sections: Section[], tools?: Child, footer?: Child): HTMLElement[] {
  const chosen = recall<string>("theme");
  if (chosen) document.documentElement.dataset.theme = chosen;
  const theme = iconButton("theme", "Switch between light and dark", switchTheme, { test: "theme" });
  const brand = h("span", { class: "brand" }, logo(), h("span", {}, "somscape"));
  return [
    h("header", { class: "bar" }, brand, links(sections), h("div", { class: "tools" }, tools, theme)),
    h(
      "main",
      {},
      sections.map(({ element }) => element),
      footer ? h("footer", {}, footer) : null,
    ),
  ];
}
