/** How the columns were read, and the settings that repeat the run. */

import { button, foldable, icon, table } from "../shared/controls";
import { h } from "../shared/dom";
import { download } from "../shared/download";
import { count } from "../shared/format";
import { type Section, section } from "../shared/shell";
import type { Editor } from "./editor";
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

/** Settings cannot hold an edited partition, so with one on show they repeat the run that it began with. */
function settingsText(session: Session, editor: Editor, { settings, partitions, chosen }: Findings): string {
  const partition = partitions.find((each) => each === session.state.partition) ?? partitions[chosen];
  const names = Object.entries(editor.namesIn(partition)).map(
    ([number, name]) => `${number} = ${tomlString(name)}\n`,
  );
  const [head, middle, tail] = settings.pieces;
  const marks = settings.marks[partitions.indexOf(partition)];
  return [head, partition.segments.length, middle, ...names, tail, marks].join("");
}

function settingsButton(session: Session, editor: Editor, findings: Findings): HTMLElement {
  const save = () => download("settings.toml", settingsText(session, editor, findings), "application/toml");
  const title = "Repeats this run, with the number of segments on show and the names that you gave";
  return button([icon("download"), "Settings"], save, { test: "download-settings", title });
}

export function readingSection(session: Session, editor: Editor, findings: Findings): Section {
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
    tools: settingsButton(session, editor, findings),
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
