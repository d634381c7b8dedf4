/** Where the data comes from: a file, a sample or a shape. */

import { button, iconButton } from "../shared/controls";
import { fill, h, svg } from "../shared/dom";
import { capitalize } from "../shared/format";
import type { Numbers } from "../shared/payload";
import { post } from "../shared/server";
import { type Section, section } from "../shared/shell";
import type { Client } from "./client";
import { unreadForm } from "./reading";

function thumbnail(points: Numbers): SVGElement {
  const dots = Array.from({ length: points.length / 2 }, (_, i) => {
    return `M${points[2 * i].toFixed(2)} ${(-points[2 * i + 1]).toFixed(2)}h0`;
  });
  const reach = 1.2 * Math.max(...Array.from(points, Math.abs));
  const viewBox = [-reach, -reach, 2 * reach, 2 * reach].join(" ");
  return svg(
    "svg",
    { viewBox, "aria-hidden": "true" },
    svg("path", { d: dots.join(""), "stroke-width": reach / 18 }),
  );
}

function dropZone(client: Client, reveal: () => void): HTMLElement {
  const take = async (files: File[]) => {
    if (files.length > 1) client.say("Open one file at a time. Put several tables or documents in a zip.");
    else if (files.length && (await client.upload(files[0]))) reveal();
  };
  const onchange = () => {
    take([...(picker.files ?? [])]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", hidden: true, test: "file", onchange });
  const zone = h(
    "div",
    { class: "drop", test: "drop" },
    h("h3", {}, "Drop a file anywhere"),
    h(
      "p",
      { class: "muted" },
      "A table (CSV, Excel, Parquet and more), a zip of documents, or a run's model, results, settings or edits",
    ),
    button("Choose a file", () => picker.click(), { class: "primary", test: "choose" }),
    picker,
  );
  for (const name of ["dragover", "dragleave", "drop"] as const) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      if (event.dataTransfer.items[0]?.webkitGetAsEntry()?.isDirectory) {
        client.say("Put the folder in a zip first.");
      } else take([...event.dataTransfer.files]);
    });
  }
  return zone;
}

function samples(client: Client, reveal: () => void): HTMLElement {
  const pick = (name: string, content: (Node | string)[], then?: () => void) => {
    const open = async () => (await client.open(name, () => post("sample", { name }))) && then?.();
    const element = button(content, open, { test: `sample-${name}` });
    client.watch(["data"], () => {
      const { data } = client.state;
      element.ariaPressed = String(!!data?.is_sample && data.title === `${name}.csv`);
    });
    return element;
  };
  const { shapes, tables } = client.offer;
  const shapeButtons = shapes.map(({ name, points }) =>
    pick(name, [thumbnail(points), capitalize(name)], reveal),
  );
  const tableButtons = tables.map(({ name, label }) => pick(name, [label]));
  return h(
    "div",
    { class: "panel samples" },
    h("h4", {}, "Or a shape, to see how a map learns"),
    h("div", { class: "shapes" }, shapeButtons),
    h("h4", {}, "Or a sample table"),
    h("div", { class: "buttons" }, tableButtons),
  );
}

function unreadPanel(client: Client): HTMLElement {
  const panel = h("div", { class: "panel stack", test: "unread", tabindex: -1 });
  client.watch(["unread"], () => {
    const { unread } = client.state;
    panel.hidden = !unread;
    if (!unread) return fill(panel);
    const close = iconButton("close", `Give up on ${unread.name}`, () => client.set({ unread: null }));
    const header = h("div", { class: "transport" }, h("h3", {}, `Say how to read ${unread.name}`), close);
    fill(panel, header, h("p", {}, unread.message), unreadForm(client, unread));
    panel.scrollIntoView({ block: "center" });
    panel.focus({ preventScroll: true });
  });
  return panel;
}

export function dataSection(client: Client, reveal: () => void): Section {
  const lead = "Pick some data, choose a model, and watch it learn. Nothing leaves this computer.";
  const sources = h("div", { class: "sources" }, dropZone(client, reveal), samples(client, reveal));
  const made = section(
    { id: "data", link: "Data", title: "Studio", lead },
    h("div", { class: "stack" }, sources, unreadPanel(client)),
  );
  made.element.querySelector("h2")?.replaceWith(h("h1", {}, "Studio"));
  return made;
}
