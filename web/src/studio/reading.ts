import { h } from "../shared/dom";
import { type Client, post } from "./client";
import { fieldRows, form } from "./form";
import type { Data, Typed } from "./news";

/** The options for reading a file: the open one, which gave `data`, or else the one that was refused. */
export function readingForm(client: Client, name: string, data: Data | null): HTMLElement {
  const given = Object.entries(data?.reading ?? {});
  const options: Typed = Object.fromEntries(given.map(([key, value]) => [key, String(value)]));
  const areFiles = data?.kind === "documents" && !data.text_column;
  const fields = client.offer.reading.filter((field) => !areFiles || field.name === "encoding");
  const cost = data?.kind === "table" && "This resets the columns' kinds, roles and weights.";
  return form(
    () => client.open(name, () => post("reading", { options, unread: !data })),
    { class: "stack" },
    h("div", { class: "settings across" }, fieldRows(fields, options)),
    h(
      "div",
      { class: "tools" },
      h("button", { test: "read-again" }, "Read again"),
      h("span", { class: "muted small" }, cost),
    ),
  );
}
