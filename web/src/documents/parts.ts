/** Small pieces that several views of a document map show. */

import { badge, button, iconButton } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import type { Found } from "./finder";
import type { DocumentReport, Entry } from "./report";

export const topicTag = (report: DocumentReport, topic: number): HTMLElement =>
  h("span", { class: "topic-tag" }, badge(topic), h("span", {}, report.topics[topic].name));

/** Words that can be pressed. */
export const chips = (words: string[], press: (word: string) => void, test = "keywords"): HTMLElement =>
  h(
    "div",
    { class: "chips", test },
    words.map((word) => button(word, () => press(word))),
  );

/** Where the first match in `text` starts; -1 if there is none. */
export function firstMatch(text: string, found: Found | null): number {
  for (const [start] of found?.spans(text) ?? []) return start;
  return -1;
}

/** `text`, with each match marked. */
export function marked(text: string, found: Found | null): Child {
  let done = 0;
  const pieces = [...(found?.spans(text) ?? [])].map(([start, end]) => {
    const before = text.slice(done, start);
    done = end;
    return [before, h("mark", {}, text.slice(start, end))];
  });
  return [pieces, text.slice(done)];
}

/** A short first line counts as the heading, if more follows. */
export function headed(text: string): [heading: string, body: string] {
  const end = text.indexOf("\n");
  return end > 0 && end <= 120 ? [text.slice(0, end), text.slice(end).trimStart()] : ["", text];
}

/** Says so if a document matches only in a part that the page does not hold. */
export const unseenMatch = ({ text, cut }: Entry, found: Found | null): Child =>
  cut &&
  found &&
  firstMatch(text, found) < 0 &&
  h(
    "span",
    { class: "muted small", test: "unseen-match" },
    "The match is in a later part, which this page leaves out.",
  );

export const header = (title: Child, close: () => void, ...rest: Child[]): HTMLElement =>
  h(
    "header",
    {},
    h(
      "div",
      { class: "apart" },
      h("h3", { test: "shelf-title" }, title),
      iconButton("close", "Close", close, { test: "close" }),
    ),
    rest,
  );
