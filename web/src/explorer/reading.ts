/** How the columns were read, and the settings that repeat the run. */

import { button, foldable, icon, table } from "../shared/controls";
import { h } from "../shared/dom";
import { download } from "../shared/download";
import { count } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Findings } from "./report";
import type { Session } from "./session";

const ROLES: Record<string, string> = {
  input: "Forms segments",
  outcome: "Outcome",
  context: "Describes",
  "left out": "Left out",
};

/** A JSON string is a TOML string, once DEL is escaped too. */
const tomlString = (text: string) => JSON.stringify(text).replaceAll("\x7f", "\\u007f");

function settingsText(session: Session, { settings: [head, tail] }: Findings): string {
  const names = session.segments.map(
    (segment) => `${segment.number} = ${tomlString(session.nameOf(segment))}`,
  );
  return `${head}${session.segments.length}${tail}${names.join("\n")}\n`;
}

export function settingsButton(session: Session, findings: Findings, test: string): HTMLElement {
  const save = () => download("settings.toml", settingsText(session, findings), "application/toml");
  const title = "Repeats this run, with the number of segments and the names that you see";
  return button([icon("download"), "Settings"], save, { test, title });
}

export function readingSection(session: Session, findings: Findings): Section {
  const { readings, notes } = findings;
  const line = ({ name, label, kind, role, missing, note }: Findings["readings"][number]) => [
    [h("b", {}, label), label !== name && h("span", { class: "muted" }, ` ${name}`)],
    kind,
    h("span", { class: "role", "data-role": role }, ROLES[role] ?? role),
    missing ? count(missing) : h("span", { class: "muted" }, "–"),
    h("span", { class: "muted" }, note),
  ];
  const list = foldable(readings.length, 16, "columns", (shown) =>
    table(
      "How the columns were read",
      ["Column", "Kind", "Role", "Missing", "Note"],
      readings.slice(0, shown).map(line),
      [3],
    ),
  );
  const heading = {
    id: "reading",
    link: "Columns",
    title: "How the columns were read",

    tools: settingsButton(session, findings, "download-settings"),
  };
  const remarks =
    notes.length > 0 &&
    h(
      "ul",
      { class: "notes muted" },
      notes.map((note) => h("li", {}, note)),
    );
  return section(heading, remarks, list.element);
}
