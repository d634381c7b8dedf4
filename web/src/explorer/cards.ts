/** The first screen: what was found, and a card for each segment. */

import { followPointer } from "../map/interact";
import type { Picture } from "../map/marks";
import { center } from "../map/tiling";
import { MapView } from "../map/view";
import { inkOn, segmentColor } from "../shared/colors";
import { badge, button } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { percent, plural } from "../shared/format";
import { isPrinting, onPrint } from "../shared/print";
import type { Section } from "../shared/shell";
import { nameEditor, segmentActions } from "./editing";
import type { Editor } from "./editor";
import { factList } from "./facts";
import { layerFor } from "./layers";
import { outcomeList } from "./outcomes";
import { basePicture, link, mapLabels, middleUnit } from "./pictures";
import type { Findings, Partition, Segment } from "./report";
import { heldRows } from "./rows";
import type { Session } from "./session";

const FACTS = 4;

function ruleBox({ rule }: Segment): HTMLElement {
  if (!rule)
    return h("p", { class: "rule muted" }, "The rule and the steadiness follow once the edits are applied.");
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

function card(session: Session, editor: Editor, segment: Segment, reveal: () => void): HTMLElement {
  const color = segmentColor(segment.number);
  const explore = () => {
    session.pick(session.profileOf(segment).units);
    reveal();
  };
  const notes = h("span", { class: "muted small related", test: "related" });
  const header = nameEditor(session, editor, segment);
  // A new name must not replace the card: the click that ends its typing may be on one of the card's buttons.
  const onrename = () => {
    header.dispatchEvent(new Event("rename"));
    fill(notes, session.namingOf(segment).notes.join(" · "));
  };
  const actions = h("div");
  const ontoggle = () => fill(actions, segmentActions(session, editor, segment));
  onrename();
  return h(
    "article",
    {
      class: "panel card",
      test: "card",
      "data-segment": segment.number,
      style: { "--color": color },
      onrename,
    },
    header,
    h(
      "p",
      { class: "size" },
      h("b", {}, percent(segment.share)),
      " ",
      h("span", { test: "size" }, plural(segment.size, "row")),
      notes,
    ),
    h(
      "div",
      { class: "stack" },
      outcomeList(session, segment),
      factList(segment.facts.slice(0, FACTS), color),
      segment.warnings.map((text) => h("p", { class: "warning" }, text)),
    ),
    ruleBox(segment),
    h(
      "footer",
      {},
      segment.steadiness !== null && steadiness(segment.steadiness),
      button("On the map", explore, { class: "link screen-only", test: "explore" }),
      h(
        "details",
        { class: "screen-only", ontoggle },
        h("summary", { test: "edit" }, "Split or merge"),
        actions,
      ),
    ),
  );
}

const letter = (group: Segment) => String.fromCharCode(65 + group.number);

const membersOf = (session: Session, top: Partition, group: Segment): Segment[] =>
  session.segments.filter((segment) => top.units[session.profileOf(segment).units[0]] === group.number);

/** What the overview shows: the segments or, where they are many, their groups, each in its first one's color. */
function topLevel(session: Session): { partition: Partition; colors: string[] } {
  const partition = session.state.partition as Partition;
  const { top } = partition;
  const firsts = top ? top.segments.map((group) => membersOf(session, top, group)[0]) : partition.segments;
  return { partition: top ?? partition, colors: firsts.map(({ number }) => segmentColor(number)) };
}

/** One of the few groups that many segments lie in. Its cards are inside. */
function groupPanel(group: Segment, members: Segment[], cards: HTMLElement[]): HTMLElement {
  const size = `${percent(group.share)} · ${plural(group.size, "row")} · ${plural(members.length, "segment")}`;
  const summary = h(
    "summary",
    {},
    h("h3", {}, `${letter(group)} · ${group.name}`),
    h("span", { class: "muted" }, size),
    h(
      "span",
      { class: "members" },
      members.map(({ number }) => badge(number)),
    ),
  );
  const element = h(
    "details",
    { class: "panel group", test: "group" },
    summary,
    h("div", { class: "cards" }, cards),
  );
  let wasOpen = false;
  onPrint(element, () => {
    if (isPrinting()) wasOpen = element.open;
    element.open = wasOpen || isPrinting();
  });
  return element;
}

function cardGrid(session: Session, editor: Editor, reveal: () => void): Child {
  const { top, segments } = session.state.partition as Partition;
  const cardOf = (segment: Segment) => card(session, editor, segment, reveal);
  if (!top) return h("div", { class: "cards", "data-count": segments.length }, segments.map(cardOf));
  return top.segments.map((group) => {
    const members = membersOf(session, top, group);
    return groupPanel(group, members, members.map(cardOf));
  });
}

function shareBar(session: Session): HTMLElement {
  const { partition, colors } = topLevel(session);
  const part = (each: Segment, i: number) => {
    const style = { "flex-grow": String(100 * each.share), background: colors[i], color: inkOn(colors[i]) };
    const name = partition !== session.state.partition && `${letter(each)} `;
    return h("span", { style }, h("span", {}, name, percent(each.share)));
  };
  return h("div", { class: "share-bar", "aria-hidden": "true" }, partition.segments.map(part));
}

function figures({ segments, top, explained, explained_shuffled, steadiness }: Partition): HTMLElement {
  const figure = (value: string, words: Child) => h("div", {}, h("dt", {}, value), h("dd", {}, words));
  return h(
    "dl",
    { class: "figures" },
    figure(String(segments.length), [
      segments.length === 1 ? "segment" : "segments",
      top && `, in ${top.segments.length} groups`,
    ]),
    explained !== null &&
      figure(
        percent(explained),
        `of the variation explained; ${percent(explained_shuffled ?? Number.NaN)} in a shuffled table`,
      ),
    steadiness !== null &&
      figure(percent(Math.max(0, steadiness)), "agreement when the rows are drawn again"),
  );
}

function overviewPicture(session: Session): Picture {
  const { top, units } = session.state.partition as Partition;
  const picture = basePicture(session, layerFor(session, "segments"));
  if (!top) return { ...picture, groups: units, labels: mapLabels(session, false) };
  const { colors } = topLevel(session);
  const label = (group: Segment) => {
    const own = session.units.filter((unit) => top.units[unit] === group.number);
    const at = center(picture.tiling, middleUnit(picture.tiling, own));
    return { at, text: "", badge: { text: letter(group), color: colors[group.number] } };
  };
  return {
    ...picture,
    color: (unit) => colors[top.units[unit]],
    groups: top.units,
    labels: top.segments.map(label),
  };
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
  session.watch(["partition", "layout"], () => view.draw(overviewPicture(session)));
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

function verdictOf({ state }: Session, findings: Findings): string {
  if (state.partition === findings.partitions[findings.chosen]) return findings.verdict;
  if (state.partition === state.edited) return "These are the segments as you edited them.";
  return state.partition?.natural
    ? "Clear gaps part these segments."
    : "Not all of these segments have clear gaps between them.";
}

/** `reveal` scrolls to the map. */
export function cardsSection(
  session: Session,
  editor: Editor,
  findings: Findings,
  reveal: () => void,
): Section {
  const summary = h("div", { class: "stack" });
  const cards = h("div", { class: "stack" });
  session.watch(["partition"], () => {
    const partition = session.state.partition as Partition;
    const chosen = partition === findings.partitions[findings.chosen];
    // A segment's own warnings are on its card.
    const warnings = findings.warnings.filter((text) => chosen && !text.startsWith("Segment "));
    fill(
      summary,
      figures(partition),
      shareBar(session),
      h("p", { test: "verdict" }, verdictOf(session, findings)),
      warnings.map((text) => h("p", { class: "warning", test: "warning" }, text)),
    );
    fill(cards, cardGrid(session, editor, reveal));
  });
  session.watch(["names"], () => {
    for (const element of cards.querySelectorAll(".card")) element.dispatchEvent(new Event("rename"));
  });
  session.watch(["hovered", "selection", "partition"], () => {
    const marked = session.segmentOf(session.state.hovered) ?? session.selectedSegment;
    for (const element of cards.querySelectorAll<HTMLElement>(".card"))
      element.classList.toggle("marked", element.dataset.segment === String(marked?.number));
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
  );
  return { id: "segments", link: "Segments", element };
}
