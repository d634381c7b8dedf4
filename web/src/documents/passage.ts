/** A box for a passage, which a server lands on the map. */

import { button } from "../shared/controls";
import { fill, h } from "../shared/dom";
import type { Library } from "./library";
import type { Search } from "./report";

export function passageBox(library: Library, search: Search): HTMLElement {
  const failure = h("p", { class: "warning", role: "alert", test: "passage-error", hidden: true });
  let asked = 0;
  const ask = async () => {
    const turn = ++asked;
    const answer = await search(box.value).catch((error: Error) => error);
    if (turn !== asked) return;
    if (answer instanceof Error) {
      library.select([]);
      fill(failure, answer.message);
      failure.hidden = false;
    } else library.land(answer);
  };
  // Whatever the reader does next, the error is about something else.
  library.watch(["selection", "found", "answer", "open"], () => {
    failure.hidden = true;
  });
  const label = "Paste a passage to see where it lands and which documents are nearest";
  const box = h("textarea", {
    rows: 2,
    placeholder: label,
    "aria-label": label,
    test: "passage",
    oninput: (event) => {
      failure.hidden = true;
      if ((event as InputEvent).inputType === "insertFromPaste") ask();
    },
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && ask(),
  });
  const row = h(
    "div",
    { class: "passage" },
    box,
    button("Find nearest", ask, { class: "primary", test: "ask" }),
  );
  return h("div", { class: "stack screen-only" }, row, failure);
}
