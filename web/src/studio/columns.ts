/** The open data: each column's kind, role and weight, and how the file was read. */

import { button, field, foldable, select, table } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { capitalize, count, plural } from "../shared/format";
import { post } from "../shared/server";
import { type Section, section } from "../shared/shell";
import type { Client } from "./client";
import type { Column, Data } from "./news";
import { rereadForm } from "./reading";

const ROLES: [string, string][] = [
  ["form", "forms the map"],
  ["describe", "only describes"],
  ["ignore", "left out"],
];
const HEAD = ["Column", "Kind", "Role", "Weight", "Missing", "Values"];
const FOLDED = 10;
const PAGE = 200;
const ORDERED_BY_HAND = 30;

/** The levels of an ordered column. Pressing one moves it a place toward the low end. */
function orderEditor(name: string, order: string[], change: (order: string[]) => void): HTMLElement {
  const level = (text: string, i: number) =>
    button(text, () => change(order.with(i, order[i - 1]).with(i - 1, text)), {
      disabled: i === 0,
      title: i > 0 && `Move before ${order[i - 1]}`,
      test: "level",
      "data-key": `level ${name} ${text}`,
    });
  return h(
    "div",
    { class: "order muted" },
    order.map((text, i) => [i > 0 && "<", level(text, i)]),
  );
}

/** A weight that is refused stays as it was typed, and marked, until it is mended. */
function weightBox(client: Client, { name, weight, role }: Column, redraw: () => void): HTMLElement {
  const { refused } = client;
  const send = (value: string) => {
    refused.delete(name);
    box.ariaInvalid = "false";
    return post("column/weight", { name, value }).catch((error: Error) => {
      refused.set(name, value);
      redraw();
      throw error;
    });
  };
  const onchange = () => {
    const { value } = box;
    client.attempt(`Changing ${name}`, () => send(value));
  };
  if (role !== "form") refused.delete(name);
  const box = h("input", {
    value: refused.get(name) ?? weight,
    "aria-invalid": String(refused.has(name)),
    placeholder: "1",
    inputmode: "decimal",
    size: 4,
    onchange,
  });
  return box;
}

function line(client: Client, column: Column, revert: () => void): Child[] {
  const { name, kind, role, usable, missing, summary, why, order } = column;
  const change = (what: string) => async (value: string | string[]) => {
    if (!(await client.send(`Changing ${name}`, `column/${what}`, { name, value }))) revert();
  };
  const named = (what: string, control: HTMLElement, enabled: boolean) => {
    Object.assign(control, { ariaLabel: `${capitalize(what)} of ${name}`, disabled: !enabled });
    Object.assign(control.dataset, { test: what, key: `${what} ${name}` });
    return control;
  };
  const isFixed = !client.offer.kinds.includes(kind);
  const kinds = (isFixed ? [kind] : client.offer.kinds).map((each): [string, string] => [each, each]);
  const box = weightBox(client, column, revert);
  return [
    h("strong", { class: role === "ignore" && "muted", test: "column-name" }, name),
    named("kind", select(kinds, kind, change("kind")), !isFixed),
    named("role", select(ROLES, role, change("role")), usable),
    named("weight", box, role === "form"),
    missing ? count(missing) : "",
    order && order.length <= ORDERED_BY_HAND
      ? orderEditor(name, order, change("order"))
      : h("span", { class: "muted" }, summary && why ? `${summary} (${why})` : summary || why),
  ];
}

/** The table of columns, which stays unfolded and filtered while they are edited. */
function columnTable(client: Client, total: number) {
  const search = h("input", { type: "search", placeholder: "Find a column", "aria-label": "Find a column" });
  const list = foldable(
    Math.min(total, PAGE),
    FOLDED,
    total > PAGE ? "first columns" : "columns",
    (shown) => {
      const wanted = search.value.toLowerCase();
      const found =
        client.state.data?.columns.filter(({ name }) => name.toLowerCase().includes(wanted)) ?? [];
      const lines = found.slice(0, shown).map((column) => line(client, column, () => list.redraw()));
      return table("Columns", HEAD, lines, [4]);
    },
  );
  search.addEventListener("input", list.redraw);
  return { element: h("div", { class: "stack columns" }, total > 3 * FOLDED && search, list.element), list };
}

function textChooser(client: Client, { text_columns, text_column }: Data): Child {
  const options = text_columns.map((name): [string, string] => [name, `the texts in ${name}`]);
  const choose = (column: string) => client.send("Reading the texts", "texts", { column: column || null });
  const control = select([["", "the rows"], ...options], text_column ?? "", choose);
  control.dataset.test = "texts";
  return options.length > 0 && field("Map", control);
}

/** The outcome to steer by, and the number whose total the segments share. */
function purposes(client: Client, { columns, target, total, is_changed }: Data): Child {
  const chooser = (what: string, label: string, chosen: string, kinds: string[]) => {
    const names = columns
      .filter(({ name, kind, role }) => name === chosen || (kinds.includes(kind) && role !== "ignore"))
      .map(({ name }): [string, string] => [name, name]);
    const change = async (name: string) => {
      if (!(await client.send("Changing the columns", `column/${what}`, { name }))) control.value = chosen;
    };
    const control = select([["", "nothing"], ...names], chosen, change, { test: what, "data-key": what });
    return field(label, control);
  };
  const reset = () => {
    client.refused.clear();
    client.send("Resetting the columns", "column/reset", {});
  };
  return (
    columns.length > 0 && [
      chooser("target", "Steer by", target ?? "", ["number", "category", "ordered"]),
      chooser("total", "Share out the total of", total ?? "", ["number"]),
      is_changed &&
        button("Reset", reset, { test: "reset", title: "Forgets what was said of these columns" }),
    ]
  );
}

function about({ kind, title, size, columns }: Data): string {
  if (kind === "documents") return `${title} · ${plural(size, "document")}`;
  const forming = columns.filter(({ role }) => role === "form").length;
  return `${title} · ${plural(size, "row")} · ${count(forming)} of ${plural(columns.length, "column")} form the map`;
}

export function columnsSection(client: Client): Section {
  const lead = h("span", { test: "about" });
  const tools = h("div", { class: "tools" });
  const body = h("div");
  const notes = h("div", { class: "muted small", test: "notes" });
  const reading = h("div");
  const details = h("details", { test: "reading" }, h("summary", {}, "How the file is read"), reading);
  const heading = { id: "columns", link: "Columns", title: "Columns", lead, tools };
  const made = section(heading, h("div", { class: "stack" }, body, notes, details));
  let drawn = { key: "", redraw: () => {} };
  client.watch(["data"], () => {
    const { data } = client.state;
    details.hidden = !data || data.is_sample;
    fill(
      lead,
      data ? about(data) : "Each column's kind, role and weight are set here, once some data is open.",
    );
    if (!data) return;
    made.element.querySelector("h2")?.replaceChildren(data.kind === "table" ? "Columns" : "Documents");
    fill(tools, textChooser(client, data), purposes(client, data));
    fill(
      notes,
      data.notes.map((note) => h("p", {}, note)),
    );
    fill(reading, rereadForm(client, data));
    const key = `${data.title} ${data.columns.length}`;
    if (key !== drawn.key) {
      client.refused.clear();
      const { element, list } = columnTable(client, data.columns.length);
      drawn = { key, redraw: list.redraw };
      fill(body, data.kind === "table" && element);
    } else drawn.redraw();
  });
  return made;
}
