/** Talking to the server, which holds all the state: the page asks for changes, and shows the news. */

import { unpack } from "../shared/payload";
import { Store } from "../shared/store";
import type { News, Offer, Run } from "./news";

const GONE = "The studio has ended. Start it again with: somscape studio";
const UNREAD = 422;
/** A message outlives the next click if that follows this closely, as it does when leaving a field. */
const READING_MS = 800;

class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

export async function request(path: string, options: RequestInit = {}): Promise<Response> {
  const response = await fetch(path, { referrerPolicy: "same-origin", ...options }).catch(() => null);
  if (!response) throw new Refusal(GONE);
  if (!response.ok) throw new Refusal((await response.json()).message, response.status);
  return response;
}

export async function post<T>(path: string, body: object): Promise<T> {
  const headers = { "content-type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

interface State extends News {
  message: string;
  /** What the server is doing for the page. */
  busy: string;
  /** A file that other reading options might open. */
  unread: string;
  pace: string;
}

export class Client extends Store<State> {
  private queue: Promise<unknown> = Promise.resolve();
  private saidAt = 0;

  constructor(readonly offer: Offer) {
    const own = { message: "", busy: "", unread: "", pace: "normal" };
    super({ data: null, runs: null, scene: null, frame: null, ...own });
  }

  get runs(): Run[] {
    return this.state.runs ?? [];
  }

  get shown(): Run | undefined {
    return this.runs.find((run) => run.shown);
  }

  listen(): void {
    const source = new EventSource("events");
    let arrived = Promise.resolve();
    for (const topic of ["data", "runs", "scene", "frame"]) {
      source.addEventListener(topic, ({ data }) => {
        arrived = arrived.then(async () => this.set({ [topic]: await unpack(data) })).catch(reportError);
      });
    }
    source.onerror = () => this.say(GONE);
    source.onopen = () => this.state.message === GONE && this.say("");
  }

  say(message: string): void {
    this.saidAt = performance.now();
    this.set({ message });
  }

  /** Does `work` after all that was asked for earlier, and says whether it went well. */
  attempt(busy: string, work: () => Promise<unknown>): Promise<boolean> {
    if (performance.now() - this.saidAt > READING_MS) this.say("");
    const outcome = this.queue.then(async () => {
      this.set({ busy });
      const failure = await work().then(
        () => null,
        (error: Error) => error,
      );
      this.set({ busy: "" });
      if (failure) this.say(failure.message);
      return !failure;
    });
    this.queue = outcome;
    return outcome;
  }

  send(busy: string, path: string, body: object): Promise<boolean> {
    return this.attempt(busy, () => post(path, body));
  }

  /** Has the server open something. A file that it cannot read is remembered as `unread`. */
  open(name: string, work: () => Promise<unknown>): Promise<boolean> {
    this.say("");
    const opened = () => this.set({ unread: "" });
    const refused = (error: Refusal) => {
      if (error.status === UNREAD) this.set({ unread: name });
      throw error;
    };
    return this.attempt(`Reading ${name}`, () => work().then(opened, refused));
  }

  upload(file: File): Promise<boolean> {
    return this.open(file.name, async () => {
      if (file.size > this.offer.max_upload) throw new Refusal(this.offer.too_large);
      await request(`file?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
    });
  }

  /** Jumps the queue, so that a pause need not wait for a file. */
  control(run: Run, action: string): void {
    post(`runs/${run.number}/control`, { action }).catch((error: Error) => this.say(error.message));
  }
}
