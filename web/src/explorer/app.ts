import { choice } from "../shared/controls";
import { fill, h } from "../shared/dom";
import { goTo, type Section, shell } from "../shared/shell";
import { atlasSection } from "./atlas";
import { cardsSection, titleBlock } from "./cards";
import { editBar } from "./editing";
import type { Editor, Server } from "./editor";
import { fieldsSection } from "./fields";
import { markersSection } from "./markers";
import { matrixSection } from "./matrix";
import { outcomesSection } from "./outcomes";
import { readingSection } from "./reading";
import { reasonsSection } from "./reasons";
import type { Findings, Partition, Report } from "./report";
import { holdings, unusualSection } from "./rows";
import { samplesSection } from "./samples";
import { sequenceSection } from "./sequence";
import { Session } from "./session";
import { timeSection } from "./time";
import { wallSection } from "./wall";
import "./explorer.css";

function segmentSwitch(session: Session, editor: Editor, { partitions }: Findings): HTMLElement {
  const element = h("div", { class: "field" });
  session.watch(["partition", "edited"], () => {
    const { partition, edited } = session.state;
    const options = partitions.map((each): [Partition, string] => [each, String(each.segments.length)]);
    if (edited) options.push([edited, "Edited"]);
    const choose = (chosen: Partition) => editor.choose(chosen);
    const control = choice("Number of segments", options, partition as Partition, choose, "segment-count");
    fill(element, options.length > 1 && [h("span", {}, "Segments"), control]);
  });
  return element;
}

function sections(session: Session): Section[] {
  const { editor } = session;
  const { findings } = session.report;
  const atlas = atlasSection(session);
  const reveal = () => goTo(atlas.element);
  const maps = [atlas, wallSection(session, reveal)];
  const patterns = [fieldsSection(session), sequenceSection(session)].filter((each) => each !== null);
  if (!findings || !editor) {
    atlas.element.querySelector("header > div")?.replaceWith(titleBlock(session));
    return [atlas, ...patterns, maps[1]];
  }
  return [
    cardsSection(session, editor, findings, reveal),
    markersSection(session),
    samplesSection(session, reveal),
    ...patterns,
    matrixSection(session, reveal),
    outcomesSection(session),
    timeSection(session),
    ...maps,
    unusualSection(session, findings, reveal),
    reasonsSection(session, findings),
    readingSection(session, editor, findings),
  ].filter((section) => section !== null);
}

/** Builds the whole explorer inside `root`. With a `server`, edits go to the studio. */
export function mountExplorer(root: HTMLElement, report: Report, server?: Server): Session {
  const session = new Session(report, server);
  const { editor } = session;
  const tools = editor && report.findings && segmentSwitch(session, editor, report.findings);
  const footer = h("p", { test: "holdings" }, holdings(report));
  fill(root, shell(sections(session), tools, footer), editor && editBar(session, editor));
  return session;
}
