/** What can be done with the run that is shown: saving it, repeating it, and scoring new rows with it. */

import { badge, button, field, icon, select } from "../shared/controls";
import { type Child, fill, h } from "../shared/dom";
import { download } from "../shared/download";
import { post, request } from "../shared/server";
import type { Client } from "./client";
import type { Form, Run } from "./news";

export const pageLink = (run: Run, page: string, text: string, style = "") =>
  h(
    "a",
    {
      class: `button ${style}`,
      href: `runs/${run.number}/${page}`,
      target: "_blank",
      test: page === "explorer" ? "explore" : page,
    },
    text,
  );

function saveButton(
  client: Client,
  run: Run,
  what: string,
  label: string,
  name: string,
  query = () => ({}),
): HTMLElement {
  const save = async () => {
    const response = await request(`runs/${run.number}/files/${what}?${new URLSearchParams(query())}`);
    download(name, await response.blob(), "application/octet-stream");
  };
  const attributes = { test: `save-${what}`, "data-key": what };
  return button([icon("download"), label], () => client.attempt(`Writing ${name}`, save), attributes);
}

function commandBox(client: Client, run: Run, command: string): Child {
  const write = () => navigator.clipboard.writeText(command).then(() => fill(copy, "Copied"));
  const copy = button("Copy", () => client.attempt("Copying", write), { test: "copy" });
  const needed = [
    run.is_sample && saveButton(client, run, "data", run.data, run.data),
    run.needs_settings && saveButton(client, run, "settings", `${run.stem}.toml`, `${run.stem}.toml`),
  ].filter(Boolean);
  const remarks = [
    run.status === "stopped" && "The command trains to the end; save the model to keep it as it is.",
    run.edited && "It makes the segments as they were before your edits.",
  ];
  return [
    h("h4", {}, "The command that repeats it"),
    h("div", { class: "command" }, h("code", { test: "command" }, command), copy),
    needed.length > 0 &&
      h("div", { class: "buttons" }, h("span", { class: "muted small" }, "Run it beside"), needed),
    remarks.map((text) => text && h("p", { class: "muted small" }, text)),
  ];
}

function reuseButton(client: Client, run: Run): HTMLElement {
  const reuse = async () => client.set({ form: await post<Form>(`runs/${run.number}/reuse`, {}) });
  const title = "Opens this run's data, with its columns and its form as they were";
  return button("Use its settings", () => client.attempt("Opening", reuse), {
    title,
    test: "reuse",
    "data-key": "reuse",
  });
}

function scoring(client: Client, run: Run): Child {
  const { keys = [], scored } = run;
  const options = keys.map((name): [string, string] => [name, name]);
  const choose = (key: string) => client.set({ key });
  const key = select([["", "nothing"], ...options], client.state.key, choose, { test: "score-key" });
  const onchange = () => {
    const file = picker.files?.[0];
    const path = `runs/${run.number}/score`;
    if (file) client.attempt(`Scoring ${file.name}`, () => client.sendFile(path, file, { key: key.value }));
    picker.value = "";
  };
  const picker = h("input", { type: "file", hidden: true, test: "score-file", onchange });
  const rowsName = `${scored?.stem}-by-${run.stem}.csv`;
  return [
    h("h4", {}, "Score new rows"),
    h(
      "div",
      { class: "tools" },
      button("Choose a file to score", () => picker.click(), { "data-key": "score" }),
      picker,
      keys.length > 0 && field("Match with the training rows by", key),
    ),
    scored && [
      h(
        "ul",
        { class: "scored small", test: "scored" },
        [scored.name, ...scored.lines].map((line) => h("li", {}, line)),
      ),
      h(
        "div",
        { class: "buttons" },
        saveButton(
          client,
          run,
          "scored",
          run.kind === "table" ? "Rows with segments" : "Documents with topics",
          rowsName,
        ),
        run.kind === "table" && pageLink(run, "changes", "What changed"),
      ),
    ],
  ];
}

function sqlBox(client: Client, run: Run): Child {
  const { sql } = client;
  const oninput = () => Object.assign(sql, { table: table.value });
  const table = h("input", {
    value: sql.table,
    placeholder: "Its name",
    size: 12,
    oninput,
    test: "sql-table",
    "data-key": "table",
  });
  const dialects = client.offer.dialects.map((name): [string, string] => [name, name]);
  const dialect = select(dialects, sql.dialect, (name) => Object.assign(sql, { dialect: name }), {
    test: "sql-dialect",
  });
  return [
    h("h4", {}, "Assign segments in a database"),
    h(
      "div",
      { class: "tools" },
      field("Table", table),
      field("in", dialect),
      saveButton(client, run, "sql", "SQL", `${run.stem}.sql`, () => sql),
    ),
  ];
}

export function takeaway(client: Client, run: Run): Child {
  const hasResults = run.command || run.kind === "table";
  return [
    h("div", { class: "now" }, badge(run.number), h("h3", {}, `${run.name} of ${run.data}`)),
    run.message && h("p", { class: "warning", test: "run-note" }, run.message),
    h(
      "div",
      { class: "buttons" },
      saveButton(client, run, "model", "Model", `${run.stem}.somscape`),
      hasResults && saveButton(client, run, "results", "Report and all results", `${run.stem}-map.zip`),
      run.edited && saveButton(client, run, "edits", "Edits", `${run.stem}-edits.json`),
      run.command && reuseButton(client, run),
    ),
    run.command && commandBox(client, run, run.command),
    run.kind !== "map" && scoring(client, run),
    run.kind === "table" && sqlBox(client, run),
  ];
}
