// The runs of what is open, kept up to date: a conversation, or one run that awaits an approval.

import { Refused } from "./api.js";

export const isActive = (run) => ["submitted", "working"].includes(run.state);
export const isWaiting = (run) => run.state === "input_required";
export const openEntry = (run) => run?.entries.find((entry) => entry.isOpen);
export const hasMessage = (run, id) =>
  run.entries.some((entry) => entry.kind === "message" && entry.id === id);
export const pathOf = (runId) => `runs/${encodeURIComponent(runId)}`;

export class Conversation {
  runs = [];
  hasEarlier = false;
  isLoaded = false;
  // Why there is nothing to show.
  refusal = "";
  #api;
  #listener;
  #version = "";
  // Ends the stream, while there is one.
  #following = null;
  // The run that has just ended or begun to wait.
  #settled = null;
  #closing = new AbortController();

  // The listener has onChange(), onSettled(run), onLoss() and onStreamEnd({ isCut, failure }).
  constructor(api, { conversation, run }, listener) {
    this.id = conversation;
    this.runId = conversation ? "" : run;
    this.isLoaded = !conversation && !run;
    this.#api = api;
    this.#listener = listener;
    // Over HTTP/1.1 all tabs share six connections, so streams of hidden ones would block the rest.
    const onchange = () => document.hidden && this.#following?.abort();
    document.addEventListener("visibilitychange", onchange, { signal: this.#closing.signal });
  }

  close() {
    this.#closing.abort();
    this.#following?.abort();
  }

  async refresh() {
    if (!this.id && !this.runId) return;
    const query = { conversation: this.id, known: this.#version };
    const before = this.runs;
    try {
      const page = await this.#api.get(this.runId ? pathOf(this.runId) : "conversation", query);
      if (page.runs) this.#takeLatest(page, before);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.refusal = error.message;
      this.runs = [];
    }
    this.isLoaded = true;
    this.#changed();
  }

  async loadEarlier() {
    const [{ startedAt: time, id }] = this.runs;
    const { runs, hasEarlier } = await this.#api.get("conversation", {
      conversation: this.id,
      time,
      id,
    });
    this.hasEarlier = hasEarlier;
    runs.forEach((run) => this.#merge(run));
    this.#changed();
  }

  take(run, { isLive = false } = {}) {
    this.#version = "";
    this.#merge(run, isLive);
    this.#changed();
  }

  // `before` are the runs that were here when the page was asked for.
  #takeLatest({ version, runs, hasEarlier = false }, before) {
    this.#version = version;
    // Runs before the page stay only if it joins them. Otherwise some lie between, or have gone.
    if (!hasEarlier || !before.some((run) => run.id === runs[0].id)) {
      const gone = before.map(({ id }) => id).filter((id) => !runs.some((run) => run.id === id));
      this.runs = this.runs.filter(({ id }) => !gone.includes(id));
      this.hasEarlier = hasEarlier;
      if (gone.length && !hasEarlier && !this.#closing.signal.aborted) this.#listener.onLoss();
    }
    runs.forEach((run) => this.#merge(run));
  }

  // Replies can overtake each other. Only a live view has the text that is being written.
  #merge(run, isLive = false) {
    const known = this.runs.find((each) => each.id === run.id);
    if (known && (run.revision < known.revision || (run.revision === known.revision && !isLive)))
      return;
    this.runs = [...this.runs.filter((each) => each !== known), run];
    this.runs.sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1));
    if (!isActive(run) && this.isLoaded && (known || run === this.runs.at(-1))) this.#settled = run;
  }

  #changed() {
    if (this.#closing.signal.aborted) return;
    this.#listener.onChange();
    if (this.#settled) this.#listener.onSettled(this.#settled);
    this.#settled = null;
    const active = this.runs.find(isActive);
    if (active && !this.#following && !document.hidden) this.#follow(active);
  }

  async #follow({ id }) {
    let failure;
    const { signal } = (this.#following = new AbortController());
    try {
      for await (const run of this.#api.stream(`${pathOf(id)}/stream`, signal)) {
        this.take(run, { isLive: true });
      }
    } catch (error) {
      if (!(error instanceof Refused)) failure = error;
    }
    this.#following = null;
    if (signal.aborted) return;
    const isCut = this.runs.some((run) => run.id === id && isActive(run));
    this.#listener.onStreamEnd({ isCut, failure });
  }
}
