/** The reader's changes to the segments: making them, undoing them, and keeping them. */

import { recall, remember } from "../shared/memory";
import { draft } from "./draft";
import { findNames, type GivenName } from "./naming";
import { move, nextNumber, smallerHalf } from "./regroup";
import type { Findings, Partition, Sample, Segment } from "./report";
import type { Session } from "./session";

const MOST_UNDONE = 20;

interface Version {
  /** An index into the report's partitions; -1 for the edited one. */
  shown: number;
  edited: number[] | null;
  names: GivenName[];
}

/** The present version, after those that Undo goes back to. */
export type History = Version[];

/** The file that `Segmenter.edit` applies. */
export interface Edits {
  somscape_edits: 1;
  map: string;
  units: number[];
  names: Record<number, string>;
}

/** The studio, which keeps the history, applies the edits to its model, and explains the partition in full. */
export interface Server {
  history: History | null;
  save: (edits: Edits, history: History) => Promise<Partition>;
  /** Any training row, by its number or by its value in the column `key`. */
  findRow: (row: string, key: string | null) => Promise<Sample>;
}

export class Editor {
  private history: History;
  private saving: Promise<unknown> = Promise.resolve();

  constructor(
    private session: Session,
    private findings: Findings,
    readonly server?: Server,
  ) {
    const { partitions, chosen } = findings;
    const named = partitions[chosen].segments.filter((segment) => segment.named);
    const names = named.map((segment) => ({ name: segment.name, units: session.profileOf(segment).units }));
    const kept = server ? server.history : recall<History>(`edits ${session.key}`);
    this.history = kept ?? [{ shown: chosen, edited: null, names }];
    this.show();
    if (server && session.state.edited) this.keep();
  }

  get canUndo(): boolean {
    return this.history.length > 1;
  }

  /** What `Segmenter.edit` needs to make the model what the page shows. */
  edits(): Edits {
    const units = Array.from(this.partition.units);
    return { somscape_edits: 1, map: this.findings.fingerprint, units, names: this.namesIn(this.partition) };
  }

  /** The names that the reader gave, by the number of their segment. */
  namesIn(partition: Partition): Record<number, string> {
    const namings = findNames(this.present.names, partition, this.session.report.hits);
    return Object.fromEntries(namings.flatMap(({ given }, number) => (given ? [[number, given.name]] : [])));
  }

  /** Shows one of the report's partitions, or the edited one. That is no edit, and loses none. */
  choose(partition: Partition): void {
    const shown = this.findings.partitions.indexOf(partition);
    this.commit(this.history.with(-1, { ...this.present, shown }));
  }

  /** An empty name brings back the automatic one. */
  rename(segment: Segment, name: string): void {
    if (name === this.session.nameOf(segment)) return;
    const { units } = this.session.profileOf(segment);
    const old = this.session.namingOf(segment).given;
    const isReplaced = (given: GivenName) =>
      given.name === name || (name ? given.units.join() === units.join() : given === old);
    const others = this.present.names.filter((given) => !isReplaced(given));
    this.push({ names: name ? [...others, { name, units }] : others });
  }

  /** The lower number stays. */
  merge(one: Segment, other: Segment): void {
    const [kept, joined] = [one, other].sort((a, b) => a.number - b.number);
    this.assign(this.session.profileOf(joined).units, kept);
  }

  /** Says whether the segment's units differ enough to be parted. */
  split(segment: Segment): boolean {
    const half = smallerHalf(
      this.session.profileOf(segment).units,
      this.findings.scores,
      this.session.report,
    );
    if (half.length) this.assign(half);
    return half.length > 0;
  }

  /** Moves units into a segment, by default a new one. */
  assign(units: number[], segment?: Segment): void {
    const before = this.partition.units;
    const number = segment?.number ?? nextNumber(before);
    this.push({ shown: -1, edited: move(before, units, number, this.session.report.hits) });
  }

  undo(): void {
    if (this.canUndo) this.commit(this.history.slice(0, -1));
  }

  private get present(): Version {
    return this.history[this.history.length - 1];
  }

  private get partition(): Partition {
    return this.session.state.partition as Partition;
  }

  /** However long the history grows, its first version stays, so that Undo ends at the report as it came. */
  private push(change: Partial<Version>): void {
    const [first, ...later] = this.history;
    this.commit([first, ...later.slice(-MOST_UNDONE), { ...this.present, ...change }]);
  }

  private commit(history: History): void {
    this.history = history;
    this.show();
    this.keep();
  }

  private show(): void {
    const { session, present } = this;
    const { edited: last } = session.state;
    const isSame = last && Array.from(last.units).join() === present.edited?.join();
    const edited = isSame ? last : present.edited && draft(session.report, session.whole, present.edited);
    session.set({
      edited,
      names: present.names,
      partition: this.findings.partitions[present.shown] ?? edited,
    });
  }

  private keep(): void {
    const { session, server, history } = this;
    if (!server) {
      session.set({ kept: remember(`edits ${session.key}`, history) ? "browser" : "nowhere" });
      return;
    }
    const edits = this.edits();
    const saved = (partition: Partition) => {
      if (history !== this.history) return;
      session.set({ kept: "studio", ...(this.present.shown < 0 && { partition, edited: partition }) });
    };
    const refused = ({ message }: Error) => session.set({ kept: "nowhere", refusal: message });
    session.set({ kept: "saving", refusal: "" });
    this.saving = this.saving.then(() => server.save(edits, history).then(saved, refused));
  }
}
