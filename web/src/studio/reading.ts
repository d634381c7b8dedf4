/** Saying how a file is read: by a choice where the readings are known, and else by a form. */

import { button } from "../shared/controls";
import { type Child, h } from "../shared/dom";
import { post } from "../shared/server";
import type { Client } from "./client";
import { fieldRows, form } from "./form";
import type { Data, Field, Reading, Typed, Unread } from "./news";

const typed = (reading: Reading): Typed =>
  Object.fromEntries(Object.entries(reading).map(([key, value]) => [key, String(value)]));

const read = (client: Client, name: string, options: Typed, unread: boolean) =>
  client.open(name, () => post("reading", { options, unread }));

function readingForm(client: Client, name: string, fields: Field[], options: Typed, unread: boolean) {
  return form(
    () => read(client, name, options, unread),
    { class: "stack" },
    h("div", { class: "settings across" }, fieldRows(fields, options)),
    h("div", { class: "tools" }, h("button", { test: "read-again" }, "Read again")),
  );
}

/** The options for the open file. */
export function rereadForm(client: Client, data: Data): HTMLElement {
  const areFiles = data.kind === "documents" && !data.text_column;
  const fields = client.offer.reading
    .filter(({ name }) => (areFiles ? name === "encoding" : name !== "sheet" || data.sheets.length))
    .map(
      (field): Field => (field.name === "sheet" ? { ...field, kind: "choice", choices: data.sheets } : field),
    );
  return readingForm(client, data.title, fields, typed(data.reading), false);
}

/** The ways to read a file that was refused. */
export function unreadForm(client: Client, { name, reading, option, choices }: Unread): Child {
  const options = readingForm(client, name, client.offer.reading, typed(reading), true);
  if (!option) return options;
  const choice = ([value, result]: [string, string]) =>
    button(
      [h("b", {}, value), h("span", { class: "muted" }, result)],
      () => read(client, name, { ...typed(reading), [option]: value }, true),
      { test: "reading-choice" },
    );
  return [
    h("div", { class: "buttons" }, choices.map(choice)),
    h("details", {}, h("summary", {}, "Other options"), options),
  ];
}
