/** The state that the views of a document map share. */

import { range } from "d3-array";
import { Store } from "../shared/store";
import { Finder, type Found } from "./finder";
import { type Answer, type DocumentReport, type Entry, strings } from "./report";

export type Coloring = "topics" | "documents" | "distance";

interface State {
  selection: ReadonlySet<number>;
  coloring: Coloring;
  query: string;
  found: Found | null;
  answer: Answer | null;
  /** The document that is being read. */
  open: Entry | null;
}

export class Library extends Store<State> {
  readonly entries: Entry[];
  readonly finder: Finder;

  constructor(readonly report: DocumentReport) {
    super({ selection: new Set(), coloring: "topics", query: "", found: null, answer: null, open: null });
    const { ids, units, names, texts, cut } = report.documents;
    const bodies = strings(texts);
    this.entries = strings(names).map((name, i) => ({
      id: ids[i],
      name,
      text: bodies[i],
      unit: units[i],
      cut: !!cut[i],
    }));
    this.finder = new Finder(report, this.entries);
  }

  select(units: Iterable<number>, add = false): void {
    this.set({
      selection: new Set([...(add ? this.state.selection : []), ...units]),
      answer: null,
      open: null,
    });
  }

  unitsOf(topic: number): number[] {
    return range(this.report.hits.length).filter((unit) => this.report.unit_topics[unit] === topic);
  }

  /** The topic that is selected as a whole, if any. */
  selectedTopic(): number | null {
    const units = [...this.state.selection];
    const topic = this.report.unit_topics[units[0]];
    const own = units.length ? this.unitsOf(topic) : [];
    return own.length && own.length === units.length && own.every((unit) => this.state.selection.has(unit))
      ? topic
      : null;
  }

  /** The unit that zooming keeps in view; -1 for none. */
  focus(): number {
    const { open, answer, selection } = this.state;
    const topic = this.selectedTopic();
    if (topic !== null && !open) return this.report.topics[topic].anchor;
    return open?.unit ?? answer?.unit ?? [...selection].pop() ?? -1;
  }

  /** Lights up the units that hold a keyword, over the whole map. */
  find(query: string): void {
    this.set({ query, found: this.finder.find(query), selection: new Set(), answer: null, open: null });
  }

  /** Shows where a passage landed. Its documents get the fuller texts that the page holds. */
  land(answer: Answer): void {
    const documents = answer.documents.map((entry) => ({
      ...entry,
      ...this.entries.find(({ id }) => id === entry.id),
    }));
    this.set({ answer: { ...answer, documents }, selection: new Set(), query: "", found: null, open: null });
  }

  /** The listed documents that are in the selection and hold the keyword; those that use it most, or else the most typical, come first. */
  matching(): Entry[] {
    const { selection, found } = this.state;
    const ranked = found && [...found.uses].sort((a, b) => b[1] - a[1]).map(([at]) => this.entries[at]);
    const typical =
      this.selectedTopic() === null
        ? this.entries
        : Array.from(this.report.documents.by_topic, (at) => this.entries[at]);
    return (ranked ?? typical).filter(({ unit }) => !selection.size || selection.has(unit));
  }
}
