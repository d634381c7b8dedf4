import { fill, h } from "../shared/dom";
import { count, plural } from "../shared/format";
import { goTo, type Section, section, shell } from "../shared/shell";
import { atlas } from "./atlas";
import { categoriesSection } from "./categories";
import { Library } from "./library";
import { passageBox } from "./passage";
import type { DocumentReport, Search } from "./report";
import "./documents.css";

function mapSection(library: Library, search?: Search): Section {
  const { title, n_documents, topics, model } = library.report;
  const lead = [plural(n_documents, "document"), plural(topics.length, "topic"), model].join(" · ");
  const { element, tools } = atlas(library);
  const body = h("div", { class: "stack" }, search && passageBox(library, search), element);
  const made = section({ id: "map", link: "Map", title, lead, tools }, body);
  made.element.querySelector("h2")?.replaceWith(h("h1", {}, title));
  return made;
}

function notesSection({ notes }: DocumentReport): Section {
  const lines = h(
    "ul",
    { class: "panel stack notes" },
    notes.map((note) => h("li", {}, note)),
  );
  return section({ id: "notes", link: "Reading", title: "Notes on reading" }, lines);
}

function holdings({ entries, report }: Library): string {
  const which = entries.length < report.n_documents ? `${count(entries.length)} of the` : "all";
  return `This file holds the names and the texts, whole or in part, of ${which} ${plural(report.n_documents, "document")}. Share it as you would share them.`;
}

/** Builds the document view inside `root`. With `search`, it has a box for passages too. */
export function mountDocuments(root: HTMLElement, report: DocumentReport, search?: Search): Library {
  const library = new Library(report);
  const map = mapSection(library, search);
  const sections = [
    map,
    report.word_map && categoriesSection(library, report.word_map, () => goTo(map.element)),
    report.notes.length ? notesSection(report) : null,
  ].filter((part) => part !== null);
  fill(root, shell(sections, null, !search && h("p", { test: "holdings" }, holdings(library))));
  return library;
}
