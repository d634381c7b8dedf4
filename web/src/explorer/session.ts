/** A report and what its reader has chosen. Every view watches the same session, which is what links them. */

import { range } from "d3-array";
import type { ScaleName } from "../shared/colors";
import { Store } from "../shared/store";
import { Profile } from "./profile";
import type { Layout, Partition, Report, Segment } from "./report";

export interface State {
  partition: Partition | null;
  /** The names that the reader gave. */
  names: ReadonlyMap<Segment, string>;
  layout: Layout;
  /** The key of the layer that colors the map. */
  layer: string;
  scale: ScaleName;
  borders: boolean;
  labels: boolean;
  edges: boolean;
  sized: boolean;
  hovered: number;
  selection: ReadonlySet<number>;
}

export class Session extends Store<State> {
  readonly units: number[];
  readonly whole: Profile;
  private profiles = new WeakMap<Segment, Profile>();

  constructor(readonly report: Report) {
    const partition = report.findings?.partitions[report.findings.chosen] ?? null;
    const [layout] = report.layouts;
    super({
      partition,
      names: new Map(),
      layout,
      layer: partition ? "segments" : report.measures[0].key,
      scale: "viridis",
      borders: true,
      labels: true,
      edges: layout.edges,
      sized: false,
      hovered: -1,
      selection: new Set(),
    });
    this.units = range(report.hits.length);
    this.whole = new Profile(report, this.units);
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

  nameOf(segment: Segment): string {
    return this.state.names.get(segment) ?? segment.name;
  }

  /** An empty name brings back the original. */
  rename(segment: Segment, name: string): void {
    this.set({ names: new Map(this.state.names).set(segment, name.trim() || segment.name) });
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
}
