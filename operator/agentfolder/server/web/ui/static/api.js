// Requests to the server. Addresses are relative, so the page works behind a path prefix.

const PATIENCE_MS = 15_000; // Three of the server's heartbeats.
const SLOWEST_BYTES_PER_MS = 20;
const UNREACHABLE = "The agent cannot be reached.";

// The message of each of these is for the person.
export class Refused extends Error {}
// It is unknown whether the server got the request.
export class Unanswered extends Error {}
export class Unauthorized extends Error {}
// A proxy that signs people in has answered in the server's place.
export class Intercepted extends Unanswered {}

export class Api {
  userId = "unknown";
  onDenied = () => {};
  #token;
  #closing = new AbortController();

  // Without a token, a proxy must add the Authorization header.
  constructor(token) {
    this.#token = token;
  }

  // It aborts when the user leaves. No request gives a result after that.
  get signal() {
    return this.#closing.signal;
  }

  close() {
    this.#closing.abort();
  }

  get(path, query = {}) {
    return this.#json(`${path}?${new URLSearchParams(query)}`, {});
  }

  post(path, body = {}, signal = undefined) {
    // The server refuses half a surrogate pair, which a text that was cut can hold.
    const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
    return this.#json(path, { method: "POST", body: JSON.stringify(body, wellFormed), signal });
  }

  async blob(path) {
    return new Blob(await collect(this.#chunks(path, {})), { type: "application/octet-stream" });
  }

  // The views of a run, for as long as it is active.
  async *stream(path, signal) {
    const decoder = new TextDecoder();
    let rest = "";
    let view;
    for await (const chunk of this.#chunks(path, { signal })) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
      rest = lines.pop();
      for (const line of lines.filter((each) => each.startsWith("data:"))) {
        yield (view = merged(view, JSON.parse(line.slice("data:".length))));
      }
    }
  }

  async #json(path, options) {
    const text = await new Blob(await collect(this.#chunks(path, options))).text();
    this.signal.throwIfAborted();
    try {
      return JSON.parse(text);
    } catch {
      throw new Unanswered(UNREACHABLE);
    }
  }

  // The body of a response. A server that stays silent for too long is taken to hang.
  async *#chunks(path, { signal: given, ...options }) {
    const silence = new AbortController();
    const signal = AbortSignal.any([this.signal, silence.signal, given].filter(Boolean));
    const wait = (ms) =>
      setTimeout(() => silence.abort(new Unanswered("The agent is not responding.")), ms);
    let timer = wait(PATIENCE_MS + (options.body?.length ?? 0) / SLOWEST_BYTES_PER_MS);
    try {
      const settings = { ...options, signal, headers: this.#headers(), redirect: "manual" };
      const response = await fetch(`api/${path}`, settings);
      if (!response.ok) throw await errorOf(response);
      const reader = response.body.getReader();
      for (let read; !(read = await reader.read()).done;) {
        clearTimeout(timer);
        timer = wait(PATIENCE_MS);
        signal.throwIfAborted();
        yield read.value;
      }
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Unauthorized || error instanceof Intercepted) this.onDenied(error);
      throw error instanceof TypeError ? new Unanswered(UNREACHABLE) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  #headers() {
    return {
      Accept: "application/json, text/event-stream",
      "Content-Type": "application/json",
      "X-Chat-User": this.userId,
      ...(this.#token && { Authorization: `Bearer ${this.#token}` }),
    };
  }
}

async function errorOf(response) {
  const { status, type } = response;
  const { problem } = await response.json().catch(() => ({}));
  if (problem && status === 401) return new Unauthorized(problem);
  if (problem) return status < 500 ? new Refused(problem) : new Unanswered(problem);
  if (status === 413) return new Refused("The message is too large.");
  if (type === "opaqueredirect" || status === 401 || status === 403)
    return new Intercepted(UNREACHABLE);
  return new Unanswered(status === 500 ? "Something went wrong in the agent." : UNREACHABLE);
}

async function collect(chunks) {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return all;
}

// In a stream, null stands for a part that has not changed.
function merged(old, change) {
  if (change === null) return old;
  if (Array.isArray(change)) return change.map((item, index) => merged(old?.[index], item));
  if (typeof change !== "object") return change;
  return Object.fromEntries(
    Object.entries(change).map(([name, item]) => [name, merged(old?.[name], item)]),
  );
}

// The agent's public card. The page works without it, so a failure gives null.
export function fetchCard() {
  return fetch("../.well-known/agent-card.json", {
    signal: AbortSignal.timeout(PATIENCE_MS),
    cache: "no-cache",
  })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
}

// crypto.randomUUID is missing on plain HTTP.
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
