/** The two pictures of a map in training: over its rows, and laid flat with its U values. */

import { extent } from "d3-array";
import { rampLegend } from "../map/legend";
import type { Picture } from "../map/marks";
import { type Box, bounds } from "../map/tiling";
import { MapView } from "../map/view";
import { ramp } from "../shared/colors";
import { fill, h, responsive } from "../shared/dom";
import { show } from "../shared/figure";
import { number, percent } from "../shared/format";
import type { Numbers } from "../shared/payload";
import type { Pose } from "./motion";
import type { Scene } from "./news";

export const UNIT = "#2b7bba";
export const BORN = "#f07b16";
const ROW = "#8a8f98";
/** More edges than this, crossing in a projection, are drawn faintly so as not to hide the rows. */
const CROWD = 300;

const dots = (centers: Numbers) => ({ centers, edges: [] });

function caption({ features, kept, points, lattice, is_coarse }: Scene): string {
  const units = is_coarse ? "Some rows and columns of the lattice" : "The units";
  const plane = `, in the plane of the two leading components (${percent(kept)} of the variance)`;
  const births = points && !lattice ? " Orange marks a birth." : "";
  return `${units}${points ? " over the data" : ""}${features > 2 ? plane : ""}.${births}`;
}

/** The rows are painted once, on a view of their own under the moving one. */
export class PlaneView {
  private rows = new MapView("The rows", "rows-view");
  private units = new MapView("The units, where they lie among the rows", "plane-view");
  private isProjected = false;
  private box: Box | undefined;
  readonly caption = h("span", { test: "plane-caption" });
  readonly element = h("div", { class: "plane" }, this.rows.element, this.units.element);

  set(points: Numbers | null, scene: Scene | null): void {
    this.box = points ? bounds(dots(points)) : undefined;
    this.isProjected = (scene?.features ?? 0) > 2;
    const size = (points?.length ?? 0) > 1000 ? 0.42 : 0.3;
    this.rows.draw({ tiling: dots(points ?? []), color: () => ROW, size: () => size });
    this.units.draw({ tiling: dots([]), color: () => UNIT });
    fill(this.caption, scene && caption(scene));
  }

  draw({ places, edges, youth }: Pose): void {
    this.units.draw({
      tiling: { centers: places, edges },
      bounds: this.box,
      edges: true,
      edgeColor: this.isProjected && edges.length > 2 * CROWD ? `${UNIT}66` : UNIT,
      color: (unit) => (youth[unit] ? BORN : UNIT),
      size: (unit) => 0.27 + 0.3 * (youth[unit] ?? 0),
    });
  }
}

export class FlatView {
  private view = new MapView("The map, colored by U", "flat-view");
  private title = h("h4", { test: "flat-title" });
  private range = [Number.NaN, Number.NaN];
  private painted: Numbers | null = null;
  private lattice: Scene["lattice"] = null;
  private legend = responsive((width) => {
    const [low, high] = this.range;
    const format = (value: number) => number(value);
    return show(rampLegend({ scale: "viridis", low, high, format }, width), "The scale of U");
  });
  readonly element = h("figure", { class: "flat" }, this.title, this.view.element, this.legend.element);

  set(scene: Scene | null): void {
    this.lattice = scene?.lattice ?? null;
    this.painted = null;
    this.element.hidden = !scene;
    fill(this.title, `${this.lattice ? "Lattice" : "Sammon layout"} · distance to neighbors (U)`);
  }

  draw({ layout, edges, u }: Pose): void {
    if (u === this.painted) return;
    this.painted = u;
    this.range = extent(u) as number[];
    const colorOf = ramp("viridis", this.range[0], this.range[1]);
    const shape: Omit<Picture, "color"> = this.lattice
      ? { tiling: this.lattice }
      : { tiling: { centers: layout ?? [], edges }, edges: true };
    this.view.draw({ ...shape, color: (unit) => colorOf(u[unit]) });
    this.legend.redraw();
  }
}
