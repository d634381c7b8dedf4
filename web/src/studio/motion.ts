/** Smooth movement between frames, which come at any rate and may gain or lose units. */

import type { Numbers } from "../shared/payload";
import type { Frame } from "./news";

const LONGEST_MS = 700;
/** How many frames a unit is marked as new for. */
const YOUTH = 8;

/** The map at one moment. */
export interface Pose {
  places: Numbers;
  layout: Numbers | null;
  u: Numbers;
  edges: Numbers;
  /** From 1 for a unit that was just born, down to 0. */
  youth: Numbers;
}

const between = (from: Numbers, to: Numbers, t: number) =>
  from === to ? to : Float64Array.from(to, (value, i) => from[i] + t * (value - from[i]));

/** The earlier values of each unit, given its earlier number; a unit with none starts where it is born. */
function carried(earlier: Numbers, now: Numbers, numbers: number[]): Numbers {
  const width = now.length / numbers.length;
  return Float64Array.from(now, (value, i) => {
    const number = numbers[Math.floor(i / width)];
    return number < 0 ? value : earlier[number * width + (i % width)];
  });
}

export class Motion {
  /** The number of units that the latest frame brought. */
  born = 0;
  private frame: Frame | null = null;
  private from: Pose | null = null;
  private to: Pose | null = null;
  private began = 0;
  private duration = 0;
  private request = 0;

  constructor(private draw: (pose: Pose) => void) {}

  /** Moves to `frame`, in about the time that the last one took to come; with `jump`, at once. */
  go(frame: Frame, jump: boolean): void {
    const now = performance.now();
    const last = this.frame?.run === frame.run ? this.frame : null;
    const known = new Map(Array.from(last?.ids ?? [], (id, unit) => [id, unit]));
    const numbers = Array.from(frame.ids, (id) => known.get(id) ?? -1);
    const aged = (number: number) => Math.max(0, (this.to?.youth[number] ?? 0) - 1 / YOUTH);
    const to = { ...frame, youth: numbers.map((number) => (!last ? 0 : number < 0 ? 1 : aged(number))) };
    const pose = last && this.pose(now);
    this.from = !pose
      ? to
      : {
          ...to,
          places: carried(pose.places, to.places, numbers),
          layout: pose.layout && to.layout && carried(pose.layout, to.layout, numbers),
          u: to.u.length === numbers.length ? carried(pose.u, to.u, numbers) : to.u,
        };
    this.born = last ? numbers.filter((number) => number < 0).length : 0;
    const still = jump || !last || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.duration = still ? 0 : Math.min(LONGEST_MS, 1.15 * (now - this.began));
    [this.frame, this.to, this.began] = [frame, to, now];
    this.animate();
  }

  /** Drops the marks of births, once training is over. */
  settle(): void {
    this.born = 0;
    if (this.to) this.to = { ...this.to, youth: [] };
    this.animate();
  }

  clear(): void {
    this.frame = this.from = this.to = null;
    this.born = 0;
  }

  private pose(now: number): Pose | null {
    const { from, to } = this;
    const t = (now - this.began) / this.duration;
    if (!from || !to || !(t < 1)) return to;
    const layout = from.layout && to.layout && between(from.layout, to.layout, t);
    return { ...to, places: between(from.places, to.places, t), layout, u: between(from.u, to.u, t) };
  }

  private animate(): void {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => {
      const pose = this.pose(performance.now());
      if (pose) this.draw(pose);
      if (pose !== this.to) this.animate();
    });
  }
}
