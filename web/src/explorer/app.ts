import { choice } from "../shared/controls";
import { fill, h } from "../shared/dom";
import { goTo, type Section, shell } from "../shared/shell";
import { atlasSection } from "./atlas";
import { cardsSection, titleBlock } from "./cards";
import { matrixSection } from "./matrix";
import { outcomesSection } from "./outcomes";
import { readingSection } from "./reading";
import type { Findings, Partition, Report } from "./report";
import { holdings, unusualSection } from "./rows";
import { Session } from "./session";
import { timeSection } from "./time";
import { wallSection } from "./wall";
import "./explorer.css";

function segmentSwitch(session: Session, { partitions, chosen }: Findings): HTMLElement | null {
  const options = partitions.map((partition): [Partition, string] => [
    partition,
    String(partition.segments.length),
  ]);
  const control = choice(
    "Number of segments",
    options,
    partitions[chosen],
    (partition) => session.set({ partition }),
    "segment-count",
  );
  return partitions.length > 1 ? h("div", { class: "field" }, h("span", {}, "Segments"), control) : null;
}

function sections(session: Session): Section[] {
  const { findings } = session.report;
  const atlas = atlasSection(session);
  const reveal = () => goTo(atlas.element);
  const maps = [atlas, wallSection(session, reveal)];
  if (!findings) {
    atlas.element.querySelector("header > div")?.replaceWith(titleBlock(session));
    return maps;
  }
  return [
    cardsSection(session, findings, reveal),
    matrixSection(session, reveal),
    outcomesSection(session),
    timeSection(session),
    ...maps,
    unusualSection(session, findings, reveal),
    readingSection(session, findings),
  ].filter((section) => section !== null);
}

/** Builds the whole explorer inside `root`. */
export function mountExplorer(root: HTMLElement, report: Report): Session {
  const session = new Session(report);
  const tools = report.findings && segmentSwitch(session, report.findings);
  fill(root, shell(sections(session), tools, h("p", { test: "holdings" }, holdings(report))));
  return session;
}
