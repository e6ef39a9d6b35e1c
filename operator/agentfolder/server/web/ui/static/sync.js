// Runs the page's update again and again: now and then, and at once when there is cause.

const EVERY_MS = 5000;
const WHILE_HIDDEN_MS = 30_000;
const AFTER_FAILURE_MS = 1500;

export class Sync {
  #update;
  #signal;
  #onStatus;
  #timer;
  #started = 0;
  #otherTabs = new BroadcastChannel(`changes:${location.pathname}`);

  // onStatus is given what is wrong with the connection, or an empty text.
  constructor(update, onStatus, signal) {
    this.#update = update;
    this.#onStatus = onStatus;
    this.#signal = signal;
    this.#otherTabs.onmessage = () => this.now();
    addEventListener("online", () => this.now(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.now(), { signal });
    signal.addEventListener("abort", () => {
      clearTimeout(this.#timer);
      this.#otherTabs.close();
    });
  }

  // An update that is under way may hang, so this one does not wait for it.
  async now() {
    if (this.#signal.aborted) return;
    clearTimeout(this.#timer);
    const number = ++this.#started;
    const isLatest = () => number === this.#started;
    try {
      await this.#update(isLatest);
      if (!isLatest()) return;
      this.#onStatus("");
      this.#after(document.hidden ? WHILE_HIDDEN_MS : EVERY_MS);
    } catch (error) {
      if (isLatest()) this.retry(error);
    }
  }

  // After a change that this tab has made.
  everywhere() {
    if (!this.#signal.aborted) this.#otherTabs.postMessage("");
    return this.now();
  }

  retry(error) {
    if (error) this.#onStatus(`${error.message} Reconnecting…`);
    this.#after(AFTER_FAILURE_MS);
  }

  #after(ms) {
    clearTimeout(this.#timer);
    if (!this.#signal.aborted) this.#timer = setTimeout(() => this.now(), ms);
  }
}
