/** A report and what its reader has chosen. Every view watches the same session, which is what links them. */

import { range } from "d3-array";
import type { ScaleName } from "../shared/colors";
import { digest, recall, remember } from "../shared/memory";
import { Store } from "../shared/store";
import { Editor, type Server } from "./editor";
import { findNames, type GivenName, type Naming } from "./naming";
import { Profile } from "./profile";
import type { Layout, Partition, Report, Segment } from "./report";

export interface State {
  partition: Partition | null;
  /** The partition that the reader made, whether it is shown or not. */
  edited: Partition | null;
  names: GivenName[];
  /** Where the edits are kept, and why the studio did not take them. */
  kept: "browser" | "nowhere" | "saving" | "studio";
  refusal: string;
  layout: Layout;
  /** The key of the layer that colors the map. */
  layer: string;
  scale: ScaleName;
  borders: boolean;
  labels: boolean;
  edges: boolean;
  sized: boolean;
  /** An index into the report's glyphs; -1 for none. */
  glyphs: number;
  /** Whether Time shows shares, and the one segment that it shows; -1 for all. */
  shares: boolean;
  alone: number;
  /** The row to explain: its number, or its value in the column `key`. */
  row: { text: string; key: string | null } | null;
  hovered: number;
  selection: ReadonlySet<number>;
}

const VIEW = ["layer", "scale", "borders", "labels", "edges", "sized", "glyphs", "shares", "alone"] as const;

type View = Pick<State, (typeof VIEW)[number]> & { layout: number; selection: number[] };

/** Differs between any two reports whose units, columns or segments differ. */
function keyOf({ title, hits, columns, measures, findings }: Report): string {
  const chosen = findings?.partitions[findings.chosen];
  const names = [...columns, ...(chosen?.segments ?? [])].map(({ name }) => name);
  const numbers = [hits, measures[0].values, chosen?.units ?? []].map((values) => Array.from(values));
  return digest(JSON.stringify([title, names, numbers, measures.length, findings?.partitions.length]));
}

export class Session extends Store<State> {
  readonly units: number[];
  readonly whole: Profile;
  readonly key: string;
  /** Null for a map with no segments. */
  readonly editor: Editor | null;
  private namings: { of: unknown[]; found: Naming[] } = { of: [], found: [] };
  private profiles = new WeakMap<Segment, Profile>();

  constructor(
    readonly report: Report,
    server?: Server,
  ) {
    const partition = report.findings?.partitions[report.findings.chosen] ?? null;
    const [layout] = report.layouts;
    super({
      partition,
      edited: null,
      names: [],
      kept: server ? "studio" : "browser",
      refusal: "",
      layout,
      layer: partition ? "segments" : report.measures[0].key,
      scale: "viridis",
      borders: true,
      labels: true,
      edges: layout.edges,
      sized: false,
      glyphs: -1,
      shares: false,
      alone: -1,
      row: null,
      hovered: -1,
      selection: new Set(),
    });
    this.units = range(report.hits.length);
    this.whole = new Profile(report, this.units);
    this.key = keyOf(report);
    this.editor = report.findings && new Editor(this, report.findings, server);
    this.keepView();
  }

  get segments(): Segment[] {
    return this.state.partition?.segments ?? [];
  }

  /** The segment whose units are just those selected, if there is one. */
  get selectedSegment(): Segment | undefined {
    const { selection } = this.state;
    const segment = this.segmentOf(selection.values().next().value ?? -1);
    const units = segment ? this.profileOf(segment).units : [];
    return units.length === selection.size && units.every((unit) => selection.has(unit))
      ? segment
      : undefined;
  }

  segmentOf(unit: number): Segment | undefined {
    return this.segments[this.state.partition?.units[unit] ?? -1];
  }

  namingOf({ number }: Segment): Naming {
    const { partition, names } = this.state;
    if (partition && (this.namings.of[0] !== partition || this.namings.of[1] !== names)) {
      this.namings = { of: [partition, names], found: findNames(names, partition, this.report.hits) };
    }
    return this.namings.found[number] ?? { notes: [] };
  }

  nameOf(segment: Segment): string {
    return this.namingOf(segment).given?.name ?? segment.name;
  }

  profileOf(segment: Segment): Profile {
    const profile =
      this.profiles.get(segment) ??
      new Profile(
        this.report,
        this.units.filter((unit) => this.segmentOf(unit) === segment),
      );
    this.profiles.set(segment, profile);
    return profile;
  }

  /** Selects `units`, or adds them to the selection. Adding one unit that is already there takes it out. */
  pick = (units: number[], add = false): void => {
    const selection = new Set([...(add ? this.state.selection : []), ...units]);
    if (add && units.length === 1 && this.state.selection.has(units[0])) selection.delete(units[0]);
    this.set({ selection });
  };

  /** "Unit 7 (row 1, column 2)". */
  unitName(unit: number): string {
    const { shape } = this.report;
    if (shape.length < 2) return `Unit ${unit}`;
    const [rows, columns] = shape.slice(-2);
    const layer = shape.length > 2 ? `layer ${Math.floor(unit / (rows * columns))}, ` : "";
    return `Unit ${unit} (${layer}row ${Math.floor(unit / columns) % rows}, column ${unit % columns})`;
  }

  private keepView(): void {
    const { layouts } = this.report;
    const view = recall<View>(`view ${this.key}`);
    if (view) this.set({ ...view, layout: layouts[view.layout], selection: new Set(view.selection) });
    this.watch([...VIEW, "layout", "selection"], () => {
      const { state } = this;
      const plain = Object.fromEntries(VIEW.map((key) => [key, state[key]]));
      remember(`view ${this.key}`, {
        ...plain,
        layout: layouts.indexOf(state.layout),
        selection: [...state.selection],
      });
    });
  }
}
