// The screen of a user who is signed in. It joins the parts, and carries out what the user does.

import { addressOf, openPlace } from "./addresses.js";
import { Unanswered, randomId } from "./api.js";
import { StoredFiles } from "./attachments.js";
import { Composer } from "./composer.js";
import {
  Conversation,
  hasMessage,
  isActive,
  isWaiting,
  openEntry,
  pathOf,
} from "./conversation.js";
import { setText, showScreen } from "./dom.js";
import { Sidebar } from "./sidebar.js";
import { Stops } from "./stops.js";
import { Sync } from "./sync.js";
import { Transcript } from "./transcript.js";

export class Chat {
  #api;
  #parts;
  #sidebar;
  #transcript;
  #composer;
  #stops;
  #sync;
  #conversation;
  // The request of the user's last action, while it is under way.
  #acting = null;
  #isConnected = true;

  constructor({ api, user, card, state, onSignOut }) {
    const { signal } = api;
    const parts = showScreen("chat");
    parts.name.textContent = card.name;
    this.#api = api;
    this.#parts = parts;
    this.#stops = new Stops(api, state);
    this.#sync = new Sync(
      (isLatest) => this.#update(isLatest),
      (text) => this.#showConnection(text),
      signal,
    );
    const onProblem = (text) => this.#showProblem(text);
    this.#sidebar = new Sidebar(parts, { api, user, agentName: card.name, onSignOut, onProblem });
    this.#composer = new Composer(parts, {
      state,
      signal,
      maxBytes: user.maxAttachmentBytes,
      onSend: () => this.#sendDraft(),
      onStop: () => this.#stop(),
      onProblem,
    });
    this.#transcript = new Transcript(parts, card, {
      files: new StoredFiles(api, onProblem),
      suggest: (text) => this.#composer.suggest(text),
      loadEarlier: () =>
        this.#conversation.loadEarlier().catch((error) => onProblem(error.message)),
      answer: (run, question, text) =>
        this.#act("messages", { id: randomId(), run, question, text }),
      decide: (run, decision) => this.#decide(run, decision),
      retry: (run) => this.#act(`${pathOf(run)}/retry`),
    });
    addEventListener("hashchange", () => this.#open(), { signal });
    this.#open();
  }

  #open() {
    const left = this.#conversation;
    left?.close();
    if (left?.id && left.isLoaded && !left.runs.length && !this.#acting) this.#composer.unname();
    this.#acting = null;
    this.#conversation = new Conversation(this.#api, openPlace(this.#api.userId), {
      onChange: () => this.#draw(),
      onSettled: (run) => this.#transcript.announce(run),
      onLoss: () => this.#showProblem("The agent no longer has the messages that were here."),
      onStreamEnd: ({ isCut, failure }) => (isCut ? this.#sync.retry(failure) : this.#sync.now()),
    });
    this.#showProblem("");
    this.#composer.open(this.#conversation.id);
    this.#draw();
    this.#transcript.goToEnd();
    this.#composer.focus();
    this.#sync.now();
  }

  async #update(isLatest) {
    await this.#stops.deliver((run) => this.#takeIfShown(run));
    await Promise.all([this.#conversation.refresh(), this.#sidebar.refresh(isLatest)]);
  }

  #takeIfShown(run) {
    if (this.#conversation.runs.some(({ id }) => id === run.id)) this.#conversation.take(run);
  }

  #draw() {
    const conversation = this.#conversation;
    const { runs } = conversation;
    // A message whose reply was lost turns up here, if it did arrive.
    const attempt = this.#composer.attempt;
    if (attempt && runs.some((run) => hasMessage(run, attempt.id))) {
      this.#composer.confirm(attempt);
      this.#showProblem("");
    }
    const isBusy = Boolean(this.#acting) || runs.some(isActive) || !conversation.isLoaded;
    const waitsFor = openEntry(runs.at(-1))?.kind;
    this.#sidebar.mark(conversation);
    this.#composer.show({
      isHidden: Boolean(conversation.runId),
      canSend: !isBusy && waitsFor !== "approval",
      canStop: this.#acting?.attempt !== undefined || this.#stoppable().length > 0,
      waitsFor,
    });
    this.#transcript.show(conversation, {
      isStopping: (run) => this.#stops.has(run),
      isBusy,
      isActing: Boolean(this.#acting),
      isConnected: this.#isConnected,
    });
  }

  #stoppable() {
    const { runs } = this.#conversation;
    const isOpen = (run) => isActive(run) || (isWaiting(run) && run === runs.at(-1));
    return runs.filter((run) => isOpen(run) && !this.#stops.has(run));
  }

  #sendDraft() {
    const conversation = this.#conversation;
    if (!conversation.id) {
      // With an id from the start, the conversation can be asked whether the message arrived.
      conversation.id = this.#composer.name();
      history.replaceState(history.state, "", addressOf({ conversation: conversation.id }));
    }
    const last = conversation.runs.at(-1);
    const question = openEntry(last);
    const attempt = this.#composer.begin(question ? { run: last.id, question: question.id } : {});
    this.#act("messages", { ...attempt, files: this.#composer.files }, attempt);
  }

  async #decide(run, decision) {
    const conversation = this.#conversation;
    if (await this.#act(`${pathOf(run)}/decision`, decision)) {
      conversation.decision = decision;
      this.#draw();
    }
  }

  // Makes a request that changes a run, and returns whether it did.
  async #act(path, body, attempt) {
    if (this.#acting) return false;
    const conversation = this.#conversation;
    const acting = (this.#acting = { attempt, request: new AbortController() });
    let run;
    this.#showProblem("");
    this.#draw();
    try {
      run = await this.#api.post(path, body, acting.request.signal);
      if (attempt) this.#composer.confirm(attempt);
    } catch (error) {
      if (this.#acting === acting) this.#showProblem(explained(error, attempt));
    }
    if (this.#api.signal.aborted) return false;
    if (run) conversation.take(run);
    if (this.#acting === acting) {
      this.#acting = null;
      this.#draw();
      this.#transcript.goToEnd();
      this.#composer.focus();
    }
    this.#sync.everywhere();
    return Boolean(run);
  }

  #stop() {
    for (const run of this.#stoppable()) this.#stops.addRun(run.id);
    const { attempt, request } = this.#acting ?? {};
    if (attempt) {
      this.#stops.addMessage(attempt.conversation, attempt.id);
      this.#composer.abandon();
      this.#acting = null;
      request.abort();
    }
    this.#draw();
    this.#composer.focus();
    this.#sync.now().then(() => this.#sync.everywhere());
  }

  #showProblem(text) {
    setText(this.#parts.problem, text);
  }

  #showConnection(problem) {
    if (this.#api.signal.aborted) return;
    this.#isConnected = !problem;
    setText(this.#parts.connection, problem);
    this.#draw();
  }
}

function explained(error, attempt) {
  if (!(error instanceof Unanswered)) return error.message;
  return `${error.message} ${attempt ? "Your message is kept: send it again." : "Try again."}`;
}
