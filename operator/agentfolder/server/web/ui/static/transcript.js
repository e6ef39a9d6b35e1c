// The messages of what is open. It follows new text, unless the reader has scrolled up.

import { hasMessage } from "./conversation.js";
import { draw, icon, setText } from "./dom.js";
import { announcement, runElement } from "./runs.js";

const NEAR_END_PIXELS = 48;

export class Transcript {
  #parts;
  #card;
  #actions;
  #shown = [];
  // Each run's description, with what it was made from. An unchanged run is not drawn again.
  #described = new WeakMap();

  constructor(parts, card, actions) {
    this.#parts = parts;
    this.#card = card;
    this.#actions = actions;
    parts.toEnd.onclick = () => this.goToEnd();
    parts.scroller.onscroll = () =>
      (parts.toEnd.hidden = this.#isAtEnd() || !this.#shown[0].runs.length);
    // A longer draft, or a phone's keyboard, takes room from the end.
    new ResizeObserver(() => parts.toEnd.hidden && this.goToEnd()).observe(parts.scroller);
    actions.files.onLoaded = () => {
      this.#described = new WeakMap();
      this.show(...this.#shown);
    };
  }

  show(conversation, status) {
    const { scroller, transcript, toEnd } = this.#parts;
    if (conversation !== this.#shown[0]) this.#actions.files.release();
    this.#shown = [conversation, status];
    const wasAtEnd = this.#isAtEnd();
    const first = transcript.querySelector(".run");
    const top = first?.getBoundingClientRect().top;
    draw(transcript, this.#elements(conversation, status));
    const isSelecting =
      !getSelection().isCollapsed && transcript.contains(getSelection().anchorNode);
    const hasEarlierRuns = first?.isConnected && first !== transcript.querySelector(".run");
    if (hasEarlierRuns) scroller.scrollTop += first.getBoundingClientRect().top - top;
    else if (wasAtEnd && !isSelecting && conversation.runs.length) this.goToEnd();
    toEnd.hidden = this.#isAtEnd() || !conversation.runs.length;
  }

  goToEnd() {
    const { scroller } = this.#parts;
    scroller.scrollTop = this.#shown[0].runs.length ? scroller.scrollHeight : 0;
  }

  announce(run) {
    setText(this.#parts.announcer, announcement(run));
  }

  #isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.#parts.scroller;
    return scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
  }

  #elements(conversation, status) {
    const { runs, refusal, isLoaded, hasEarlier } = conversation;
    if (refusal) return [["p", { class: "note" }, refusal]];
    if (!runs.length)
      return [isLoaded ? this.#welcome() : ["p", { class: "note loading" }, "Loading…"]];
    const earlier = [
      "button",
      { class: "earlier", onclick: this.#actions.loadEarlier },
      "Show earlier messages",
    ];
    return [hasEarlier && earlier, ...runs.map((run) => this.#run(run, conversation, status))];
  }

  #run(run, { runs, runId, decision }, { isStopping, isBusy, isActing, isConnected }) {
    const hasFailed = ["failed", "rejected", "canceled"].includes(run.state);
    const isRetried = hasFailed && runs.some((other) => hasMessage(other, `retry-${run.id}`));
    const status = {
      hasFailed,
      canRetry: hasFailed && !runId && !isBusy && !isRetried,
      isStopping: isStopping(run),
      isAlone: Boolean(runId),
      isActing: isActing && run.state === "input_required",
      isConnected,
      decision,
    };
    const source = JSON.stringify(status);
    if (this.#described.get(run)?.source !== source) {
      this.#described.set(run, { source, element: runElement(run, status, this.#actions) });
    }
    return this.#described.get(run).element;
  }

  #welcome() {
    const { name, description, skills = [] } = this.#card;
    const listed = skills.filter((skill) => skill.description !== description);
    const examples = skills.flatMap((skill) => skill.examples ?? []);
    const example = (text) => ["button", { onclick: () => this.#actions.suggest(text) }, text];
    const skill = (each) => [
      "li",
      {},
      ["strong", {}, each.name],
      ["p", { class: "muted" }, each.description],
    ];
    return [
      "div",
      { class: "welcome" },
      ["div", { class: "emblem" }, icon("chat")],
      ["h2", {}, name],
      description !== name && ["p", { class: "muted" }, description],
      listed.length && ["ul", { "aria-label": "Skills" }, ...listed.map(skill)],
      examples.length && [
        "div",
        { class: "examples", role: "group", "aria-label": "Examples" },
        ...examples.map(example),
      ],
    ];
  }
}
