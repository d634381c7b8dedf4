/** The controls that edit the segments, and the bar that undoes and saves the edits. */

import { badge, button, icon, iconButton } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { download } from "../shared/download";
import type { Editor } from "./editor";
import type { Profile } from "./profile";
import type { Segment } from "./report";
import type { Session } from "./session";

const APPLY = "To put them in the model, save them and give the file to the studio or to somscape edit.";
const KEPT = {
  browser: `Your edits are kept in this browser only. ${APPLY}`,
  nowhere: `Your edits end with this page. ${APPLY}`,
  saving: "Applying your edits…",
  studio: "Your edits are in this run's model and results.",
};

/** A segment's number and name, which turns into a field. */
export function nameEditor(session: Session, editor: Editor, segment: Segment): HTMLElement {
  const key = `rename-${segment.number}`;
  const edit = () => {
    const input = h("input", {
      value: session.nameOf(segment),
      maxlength: 120,
      "aria-label": "Segment name",
      test: "name-input",
      "data-key": key,
    });
    let open = true;
    const close = (name: string) => {
      if (!open) return;
      const twin = session.segments.find((other) => other !== segment && session.nameOf(other) === name);
      input.setCustomValidity(twin ? `Segment ${twin.number} has this name.` : "");
      if (!input.reportValidity()) return;
      open = false;
      editor.rename(segment, name);
      fill(header, shown());
    };
    input.addEventListener("blur", () =>
      close(input.validity.valid ? input.value.trim() : session.nameOf(segment)),
    );
    input.addEventListener("input", () => input.setCustomValidity(""));
    input.addEventListener("keydown", (event) => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      close(event.key === "Enter" ? input.value.trim() : session.nameOf(segment));
    });
    fill(header, badge(segment.number), input);
    input.select();
    input.focus();
  };
  const shown = () => [
    badge(segment.number),
    h("h3", { test: "segment-name", ondblclick: edit }, session.nameOf(segment)),
    iconButton("pencil", `Rename segment ${segment.number}`, edit, { test: "rename", "data-key": key }),
  ];
  const header = h(
    "header",
    { onrename: () => header.querySelector("input") || fill(header, shown()) },
    shown(),
  );
  return header;
}

/** Words, and then a button for each of `segments`. */
function targets(
  session: Session,
  words: string,
  segments: Segment[],
  act: (target: Segment) => void,
): Child {
  const target = (segment: Segment) => {
    const label = `${words} ${segment.number}: ${session.nameOf(segment)}`;
    return button(badge(segment.number), () => act(segment), {
      class: "target",
      title: label,
      "aria-label": label,
      test: "target",
    });
  };
  return (
    segments.length > 0 &&
    h("div", { class: "buttons" }, h("span", { class: "muted" }, words), segments.map(target))
  );
}

/** The control that made an edit is gone with its segment, so the focus goes to the way back. */
function andFocusUndo<T>(act: (value: T) => void): (value: T) => void {
  return (value) => {
    act(value);
    document.querySelector<HTMLElement>("[data-key=undo]")?.focus();
  };
}

export function segmentActions(session: Session, editor: Editor, segment: Segment): HTMLElement {
  const splitter = button(
    "Split in two",
    andFocusUndo(
      () => editor.split(segment) || fill(splitter, "Its rows are too alike to split"),
    ) as () => void,
    { test: "split" },
  );
  const others = session.segments.filter((other) => other !== segment);
  const merge = andFocusUndo((other: Segment) => editor.merge(segment, other));
  return h("div", { class: "actions screen-only" }, splitter, targets(session, "Merge with", others, merge));
}

export function regionActions(session: Session, editor: Editor, { units }: Profile): HTMLElement {
  const assign = andFocusUndo((segment: Segment | undefined) => {
    editor.assign(units, segment);
    const filled = units.find((unit) => session.report.hits[unit]) as number;
    session.pick(session.profileOf(session.segmentOf(filled) as Segment).units);
  });
  return h(
    "div",
    { class: "actions screen-only" },
    button("Make a segment", () => assign(undefined), { test: "make-segment" }),
    targets(session, "Add to", session.segments, assign),
  );
}

export function editBar(session: Session, editor: Editor): HTMLElement {
  const words = h("p", { role: "status", test: "kept" });
  const undo = button([icon("undo"), "Undo"], () => editor.undo(), { test: "undo", "data-key": "undo" });
  const text = () => `${JSON.stringify(editor.edits())}\n`;
  const save = button(
    [icon("download"), "Save edits"],
    () => download("edits.json", text(), "application/json"),
    {
      class: "primary",
      test: "save-edits",
    },
  );
  const bar = h("div", { class: "edit-bar screen-only", test: "edit-bar" }, words, undo, save);
  session.watch(["names", "partition", "kept", "refusal"], () => {
    const { kept, refusal, partition } = session.state;
    const { partitions = [], chosen = 0 } = session.report.findings ?? {};
    bar.hidden = !editor.canUndo && !refusal && !(editor.server && partition !== partitions[chosen]);
    undo.disabled = !editor.canUndo;
    save.hidden = kept === "studio" || kept === "saving";
    fill(words, refusal, refusal && " ", KEPT[kept]);
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "radio";
    if ((event.ctrlKey || event.metaKey) && event.key === "z" && !isTyping) editor.undo();
  });
  return bar;
}
