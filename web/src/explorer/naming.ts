/** A name that the reader gives belongs to rows, so it finds its segment in any partition. */

import { greatest, rollup, sum } from "d3-array";
import type { Numbers } from "../shared/payload";
import type { Partition, Segment } from "./report";

export interface GivenName {
  name: string;
  units: number[];
}

/** The name that a segment bears, if any; and how it is related to named rows that it does not stand for. */
export interface Naming {
  given?: GivenName;
  notes: string[];
}

/** The rows that a name's units have in each segment. */
function overlaps({ units }: GivenName, partition: Partition, hits: Numbers): [Segment, number][] {
  const rows = (some: number[]) => sum(some, (unit) => hits[unit]);
  return [...rollup(units, rows, (unit) => partition.segments[partition.units[unit]])];
}

/** A name goes to the segment that is most like its rows, provided that they make up most of that segment. */
export function findNames(names: GivenName[], partition: Partition, hits: Numbers): Naming[] {
  const namings = partition.segments.map((): Naming => ({ notes: [] }));
  const claims = names.map((given) => {
    const shared = overlaps(given, partition, hits);
    const size = sum(shared, ([, rows]) => rows);
    const likeness = ([segment, rows]: [Segment, number]) => rows / (size + segment.size - rows);
    const parts = shared.filter(([segment, rows]) => rows > segment.size / 2);
    const best = greatest(parts, likeness);
    const holder = greatest(shared, ([, rows]) => rows)?.[0];
    return { given, parts, holder, best: best?.[0], likeness: best ? likeness(best) : 0 };
  });
  for (const { given, parts, holder, best } of claims.sort((a, b) => b.likeness - a.likeness)) {
    if (best) namings[best.number].given ??= given;
    else if (holder) namings[holder.number].notes.push(`Includes “${given.name}”`);
    for (const [{ number }] of parts) {
      if (namings[number].given !== given) namings[number].notes.push(`Part of “${given.name}”`);
    }
  }
  return namings;
}
