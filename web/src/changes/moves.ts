/** Who moved between which segments. */

import { max, sum } from "d3-array";
import { badge, table } from "../shared/controls";
import { h } from "../shared/dom";
import { count, percent } from "../shared/format";
import { type Section, section } from "../shared/shell";
import { type Changes, tag } from "./changes";

export function movesSection({ moves, segments }: Changes): Section | null {
  if (!moves) return null;
  const n = segments.length;
  const most =
    max(moves.counts.slice(0, n), (line, from) => max(line.slice(0, n).filter((_, to) => to !== from))) || 1;
  const cell = (rows: number, from: number, to: number) => {
    const moved = from !== to && from < n && to < n;
    const style = { "--weight": `${moved ? Math.round((45 * rows) / most) : 0}%` };
    const share = h("span", { class: "muted small" }, ` (${percent(rows / sum(moves.counts[from]))})`);
    return rows ? h("span", { class: from === to ? "move stayed" : "move", style }, count(rows), share) : "–";
  };
  const lines = moves.counts.map((line, from) => [
    from < n ? tag(segments[from]) : "Newcomers",
    ...line.map((rows, to) => cell(rows, from, to)),
  ]);
  const head = ["From", ...segments.map(({ number }) => ["to ", badge(number)]), "Left"];
  const title = "Who moved";
  const lead = `Rows with the same ${moves.key} in both tables, by the segment that they were in and the one that they are in now. In the scored rows, segment_before says who they are.`;
  const numeric = head.map((_, i) => i + 1);
  return section({ id: "moves", link: "Moves", title, lead }, table(title, head, lines, numeric));
}
