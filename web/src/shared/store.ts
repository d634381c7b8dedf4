/** State that views share. A view names the keys it shows, and is redrawn when one of them changes. */
export class Store<State extends object> {
  private watchers: { keys: (keyof State)[]; update: () => void }[] = [];

  constructor(public state: State) {}

  set(change: Partial<State>): void {
    const changed = (Object.keys(change) as (keyof State)[]).filter((key) => change[key] !== this.state[key]);
    this.state = { ...this.state, ...change };
    for (const { keys, update } of this.watchers) if (keys.some((key) => changed.includes(key))) update();
  }

  /** Calls `update` now, and after each change to any of `keys`. */
  watch(keys: (keyof State)[], update: () => void): void {
    this.watchers.push({ keys, update });
    update();
  }
}
