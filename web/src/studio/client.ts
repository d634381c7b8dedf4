/** Talking to the server, which holds all the state: the page asks for changes, and shows the news. */

import { digest, recall, remember } from "../shared/memory";
import { unpack } from "../shared/payload";
import { GONE, post, Refusal, request } from "../shared/server";
import { Store } from "../shared/store";
import type { Form, News, Offer, Run, Unread } from "./news";

const UNREAD = 422;
/** A message outlives the next click if that follows this closely, as it does when leaving a field. */
const READING_MS = 800;

interface State extends News {
  message: string;
  /** What the server is doing for the page. */
  busy: string;
  unread: Unread | null;
  /** The last form that was handed to the page. */
  form: Form | null;
  /** The column by which scored rows are matched. */
  key: string;
  pace: string;
}

export class Client extends Store<State> {
  /** Tells this launch of the studio from others on its port. */
  readonly launch = digest(location.pathname);
  /** What SQL is written for. A blank table is named after the file. */
  readonly sql = { table: "", dialect: "duckdb" };
  /** By column, a weight that was typed and not taken. No run starts while there is one. */
  readonly refused = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();
  private saidAt = 0;

  constructor(readonly offer: Offer) {
    const own = {
      message: "",
      busy: "",
      unread: null,

      form: null,
      key: "",
      pace: "normal",
    };
    super({ data: null, runs: null, scene: null, frame: null, ...own });
    this.set({ pace: recall<string>(`pace ${this.launch}`) ?? own.pace });
    this.watch(["pace"], () => remember(`pace ${this.launch}`, this.state.pace));
  }

  get runs(): Run[] {
    return this.state.runs?.filter((run) => !run.removed) ?? [];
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
    const opened = () => this.set({ unread: null });
    const refused = (error: Refusal) => {
      if (error.status !== UNREAD) throw error;
      const unread = { ...(error.details as Unread), name };
      this.set({ unread });
      if (!unread.option) throw error;
    };
    return this.attempt(`Reading ${name}`, () => work().then(opened, refused));
  }

  async sendFile<T>(path: string, file: File, query: Record<string, string> = {}): Promise<T> {
    if (file.size > this.offer.max_upload) throw new Refusal(this.offer.too_large);
    const address = `${path}?${new URLSearchParams({ name: file.name, ...query })}`;
    return (await request(address, { method: "POST", body: file })).json();
  }

  /** Data, a model, results, edits, or settings, which fill in the form. Says whether it was for a run. */
  async upload(file: File): Promise<boolean> {
    let taken: Form | number | null = null;
    await this.open(file.name, async () => {
      taken = await this.sendFile<Form | number | null>("file", file);
      if (typeof taken !== "number") this.set({ form: taken });
    });
    return typeof taken === "number";
  }

  /** Jumps the queue, so that a pause need not wait for a file. */
  control(run: Run, action: string): void {
    post(`runs/${run.number}/control`, { action }).catch((error: Error) => this.say(error.message));
  }
}
