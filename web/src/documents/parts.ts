/** Small pieces that several views of a document map show. */

import { badge, button } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import type { DocumentReport } from "./report";
import { normalized, TOKEN } from "./words";

export const topicTag = (report: DocumentReport, topic: number): HTMLElement =>
  h("span", { class: "topic-tag" }, badge(topic), h("span", {}, report.topics[topic].name));

/** Words that can be pressed. */
export const chips = (words: string[], press: (word: string) => void, test = "keywords"): HTMLElement =>
  h(
    "div",
    { class: "chips", test },
    words.map((word) => button(word, () => press(word))),
  );

export const wordsIn = (text: string, words: ReadonlySet<string> | undefined): RegExpExecArray[] =>
  words ? [...text.matchAll(TOKEN)].filter(([token]) => words.has(normalized(token))) : [];

/** `text`, with each of `words` marked. */
export function marked(text: string, words: ReadonlySet<string> | undefined): Child {
  let end = 0;
  const pieces = wordsIn(text, words).map(({ 0: token, index }) => {
    const before = text.slice(end, index);
    end = index + token.length;
    return [before, h("mark", {}, token)];
  });
  return [pieces, text.slice(end)];
}
