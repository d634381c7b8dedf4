/** The first screen: what was found, and a card for each segment. */

import { followPointer } from "../map/interact";
import { MapView } from "../map/view";
import { inkOn, segmentColor } from "../shared/colors";
import { badge, button, iconButton } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { percent, plural } from "../shared/format";
import type { Section } from "../shared/shell";
import { factList } from "./facts";
import { layerFor } from "./layers";
import { basePicture, link, mapLabels } from "./pictures";
import { settingsButton } from "./reading";
import type { Findings, Partition, Segment } from "./report";
import { heldRows } from "./rows";
import type { Session } from "./session";

const FACTS = 4;

function nameEditor(session: Session, segment: Segment): HTMLElement {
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
      open = false;
      session.rename(segment, name);
      fill(header, shown());
    };
    input.addEventListener("blur", () => close(input.value));
    input.addEventListener("keydown", (event) => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      close(event.key === "Enter" ? input.value : session.nameOf(segment));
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
  const header = h("header", {}, shown());
  return header;
}

function ruleBox({ rule }: Segment): HTMLElement {
  const quality = `Finds ${percent(rule.recall)} of the segment; ${percent(rule.precision)} of what it finds is in it.`;
  return h(
    "div",
    { class: "rule", test: "rule" },
    h("h4", {}, "Rule"),
    h(
      "p",
      {},
      rule.text.split(/( and )/).map((part, i) => (i % 2 ? h("b", { class: "muted" }, part) : part)),
    ),
    h("p", { class: "muted small" }, quality),
    h("details", { class: "screen-only" }, h("summary", {}, "As SQL"), h("code", {}, rule.sql)),
  );
}

/** Three dots for a segment that can be relied on, and one for a doubtful one. */
function steadiness(value: number): HTMLElement {
  const level = value >= 0.85 ? 3 : value >= 0.6 ? 2 : 1;
  const title = "How much of this segment comes back when the rows are drawn again";
  const dots = [1, 2, 3].map((i) => h("i", { class: i <= level ? "on" : undefined }));
  return h("span", { class: "steadiness", title, test: "steadiness" }, dots, `${percent(value)} steady`);
}

function card(session: Session, segment: Segment, reveal: () => void): HTMLElement {
  const color = segmentColor(segment.number);
  const explore = () => {
    session.pick(session.profileOf(segment).units);
    reveal();
  };
  return h(
    "article",
    { class: "panel card", test: "card", style: { "--color": color } },
    nameEditor(session, segment),
    h(
      "p",
      { class: "size" },
      h("b", {}, percent(segment.share)),
      " ",
      h("span", { test: "size" }, plural(segment.size, "row")),
    ),
    h(
      "div",
      { class: "stack" },
      factList(segment.facts.slice(0, FACTS), color),
      segment.warnings.map((text) => h("p", { class: "warning" }, text)),
    ),
    ruleBox(segment),
    h(
      "footer",
      {},
      steadiness(segment.steadiness),
      button("On the map", explore, { class: "link screen-only", test: "explore" }),
    ),
  );
}

function shareBar(session: Session): HTMLElement {
  const part = ({ number, share }: Segment) => {
    const style = {
      "flex-grow": String(100 * share),
      background: segmentColor(number),
      color: inkOn(segmentColor(number)),
    };
    return h("span", { style }, h("span", {}, percent(share)));
  };
  return h("div", { class: "share-bar", "aria-hidden": "true" }, session.segments.map(part));
}

function figures(partition: Partition): HTMLElement {
  const figure = (value: string, words: Child) => h("div", {}, h("dt", {}, value), h("dd", {}, words));
  return h(
    "dl",
    { class: "figures" },
    figure(String(partition.segments.length), partition.segments.length === 1 ? "segment" : "segments"),
    figure(
      percent(partition.explained),
      `of the variation explained; ${percent(partition.explained_shuffled)} in a shuffled table`,
    ),
    figure(percent(Math.max(0, partition.steadiness)), "agreement when the rows are drawn again"),
  );
}

function overviewMap(session: Session, reveal: () => void): HTMLElement {
  const view = new MapView("The segments on the map", "overview-map");
  const pick = ([unit = -1]: number[]) => {
    const segment = session.segmentOf(unit);
    if (!segment) return;
    session.pick(session.profileOf(segment).units);
    reveal();
  };
  followPointer(view, { ...link(session, view), pick });
  session.watch(["partition", "layout"], () => {
    const picture = basePicture(session, layerFor(session, "segments"));
    view.draw({
      ...picture,

      groups: session.state.partition?.units,
      labels: mapLabels(session, false),
    });
  });
  return view.element;
}

/** The title, and a line on the table and the model. */
export function titleBlock({ report }: Session): HTMLElement {
  const line = [
    report.n_rows > 0 && plural(report.n_rows, "row"),
    `${plural(report.n_inputs, "column")} mapped`,
    report.model,
    report.sample && `this file holds ${heldRows(report, report.sample)}`,
  ];
  return h(
    "div",
    {},
    h("h1", {}, report.title),
    h("p", { class: "lead", test: "about" }, line.filter(Boolean).join(" · ")),
  );
}

/** Appears once a segment has been renamed, for the page itself cannot remember. */
function keepNames(session: Session, findings: Findings): HTMLElement {
  const words = h("p", { class: "muted" }, "To keep your names, save the settings and run again with them.");
  const element = h("div", { class: "tools" }, words, settingsButton(session, findings, "keep-names"));
  session.watch(["names", "partition"], () => {
    element.hidden = session.segments.every((segment) => session.nameOf(segment) === segment.name);
  });
  return element;
}

/** `reveal` scrolls to the map. */
export function cardsSection(session: Session, findings: Findings, reveal: () => void): Section {
  const [summary, cards] = [h("div", { class: "stack" }), h("div", { class: "cards" })];
  session.watch(["partition"], () => {
    const partition = session.state.partition as Partition;
    const gaps = partition.natural
      ? "Clear gaps part these segments."
      : "Not all of these segments have clear gaps between them.";
    const chosen = partition === findings.partitions[findings.chosen];
    const verdict = h("p", { test: "verdict" }, chosen ? findings.verdict : gaps);
    cards.dataset.count = String(partition.segments.length);
    // A segment's own warnings are on its card.
    const warnings = findings.warnings.filter((text) => chosen && !text.startsWith("Segment "));
    fill(
      summary,
      figures(partition),
      shareBar(session),
      verdict,
      warnings.map((text) => h("p", { class: "warning", test: "warning" }, text)),
    );
    fill(
      cards,
      session.segments.map((segment) => card(session, segment, reveal)),
    );
  });
  session.watch(["hovered", "selection", "partition"], () => {
    const marked = session.segmentOf(session.state.hovered) ?? session.selectedSegment;
    for (const [i, element] of [...cards.children].entries())
      element.classList.toggle("marked", i === marked?.number);
  });
  const overview = h(
    "div",
    { class: "overview" },
    h("div", { class: "stack" }, titleBlock(session), summary),
    overviewMap(session, reveal),
  );
  const element = h(
    "section",
    { id: "segments", test: "segments", class: "stack", tabindex: -1 },
    overview,
    h("h2", { class: "unseen" }, "Segments"),
    cards,
    keepNames(session, findings),
  );
  return { id: "segments", link: "Segments", element };
}
