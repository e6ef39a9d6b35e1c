// The box for a message. What is in it stays there, and in storage, until the server has it.

import { randomId } from "./api.js";
import { chip, readFiles, sizeText } from "./attachments.js";
import { draw, hasKeyboard, setText } from "./dom.js";

const IME_KEY_CODE = 229; // Safari ends a composition before it reports the Enter that ended it.

const isEmpty = ({ text, files }) => !text.trim() && !files.length;

export class Composer {
  #parts;
  #options;
  #conversation = "";
  #status = {};
  #reading = 0;

  constructor(parts, options) {
    this.#parts = parts;
    this.#options = options;
    parts.stop.onclick = ({ detail }) => detail > 1 || options.onStop(); // It takes Send's place.
    parts.text.oninput = () => this.#change({ text: parts.text.value });
    parts.text.onkeydown = (event) => {
      const isComposing = event.isComposing || event.keyCode === IME_KEY_CODE;
      if (event.key !== "Enter" || event.shiftKey || isComposing || !hasKeyboard()) return;
      event.preventDefault();
      parts.composer.requestSubmit();
    };
    parts.composer.onsubmit = (event) => {
      event.preventDefault();
      if (this.#canSend) options.onSend();
    };
    parts.attach.hidden = !options.maxBytes;
    if (options.maxBytes) this.#takeFiles();
  }

  get files() {
    return this.#draft.files.map(({ name, type, data }) => ({ name, type, data }));
  }

  get attempt() {
    return this.#draft.attempt;
  }

  get #draft() {
    return this.#draftOf(this.#conversation);
  }

  get #canSend() {
    return this.#status.canSend && !this.#reading && !isEmpty(this.#draft);
  }

  open(conversation) {
    this.#conversation = conversation;
    this.#draw();
  }

  // Gives a new conversation its id. A message that is sent again goes where it went before.
  name() {
    const { text, attempt } = this.#draft;
    this.#rename(attempt?.text === text ? attempt.conversation : randomId());
    return this.#conversation;
  }

  // No list leads back to a conversation that never began, so its draft is the new one's again.
  unname() {
    if (isEmpty(this.#draftOf(""))) this.#rename("");
  }

  show(status) {
    this.#status = status;
    this.#draw();
  }

  focus() {
    if (hasKeyboard()) this.#parts.text.focus();
  }

  suggest(text) {
    this.#change({ text: [this.#draft.text, text].filter(Boolean).join("\n") });
    this.#parts.text.focus();
  }

  // The message to send. The same one keeps its id until it is confirmed, and so runs once.
  begin(target) {
    const { text, files, attempt } = this.#draft;
    const fresh = {
      conversation: this.#conversation,
      ...target,
      text,
      fileIds: files.map(({ id }) => id),
    };
    const isSame = JSON.stringify({ ...fresh, id: attempt?.id }) === JSON.stringify(attempt);
    if (!isSame) this.#change({ attempt: { ...fresh, id: randomId() } });
    return this.attempt;
  }

  // Takes out what was sent, and leaves what has been added since.
  confirm({ id, conversation, text: sent, fileIds }) {
    const { text, files, attempt } = this.#draftOf(conversation);
    if (attempt?.id !== id) return;
    const rest = text.startsWith(sent) ? text.slice(sent.length).trimStart() : text;
    const unsent = files.filter((file) => !fileIds.includes(file.id));
    this.#change({ text: rest, files: unsent, attempt: undefined }, conversation);
  }

  abandon() {
    this.#change({ attempt: undefined });
  }

  #rename(conversation) {
    const draft = this.#draft;
    this.#options.state.drafts.delete(this.#conversation);
    this.#conversation = conversation;
    this.#change(draft);
  }

  #draftOf(conversation) {
    return this.#options.state.drafts.get(conversation) ?? { text: "", files: [] };
  }

  #change(changes, conversation = this.#conversation) {
    const { state } = this.#options;
    state.drafts.set(conversation, { ...this.#draftOf(conversation), ...changes });
    state.save();
    this.#draw();
  }

  #takeFiles() {
    const { attach, picker, text, composer } = this.#parts;
    const { signal, maxBytes } = this.#options;
    attach.title = `Attach text files, images or PDFs, up to ${sizeText(maxBytes)} in all`;
    attach.onclick = () => picker.click();
    picker.onchange = () => this.#attach([...picker.files]).then(() => (picker.value = ""));
    text.onpaste = (event) => {
      // Office programs add a picture of the text that was copied.
      const { files, types } = event.clipboardData;
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      this.#attach([...files]);
    };
    const onDrag = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      composer.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop" && !composer.hidden) this.#attach([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"])
      addEventListener(type, onDrag, { signal });
  }

  async #attach(chosen) {
    const { maxBytes, onProblem } = this.#options;
    const conversation = this.#conversation;
    this.#reading++;
    this.#draw();
    const { files, problems } = await readFiles(chosen, this.#draft.files, maxBytes);
    this.#reading--;
    onProblem(problems.join(" "));
    this.#change({ files: [...this.#draftOf(conversation).files, ...files] }, conversation);
  }

  #remove(file) {
    this.#change({ files: this.#draft.files.filter((each) => each !== file) });
    this.#options.onProblem("");
    this.focus();
  }

  #draw() {
    const { composer, text, send, stop, chips, hint } = this.#parts;
    const { isHidden, canSend, canStop, waitsFor } = this.#status;
    composer.hidden = hint.hidden = isHidden;
    if (text.value !== this.#draft.text) text.value = this.#draft.text;
    text.ariaLabel = text.placeholder = waitsFor === "question" ? "Your answer" : "Message";
    send.disabled = !this.#canSend;
    send.hidden = canStop && !canSend;
    stop.hidden = !canStop;
    draw(
      chips,
      this.#draft.files.map((file) => chip(file, () => this.#remove(file))),
    );
    setText(hint, this.#hint());
    // For browsers without `field-sizing`.
    if (!CSS.supports("field-sizing", "content")) {
      text.style.height = "auto";
      text.style.height = `${text.scrollHeight}px`;
    }
  }

  #hint() {
    const { files } = this.#draft;
    if (this.#status.waitsFor === "approval")
      return "The call needs an answer before you can send more.";
    if (files.length) {
      const size = files.reduce((sum, file) => sum + file.size, 0);
      return `${sizeText(size)} attached. The limit is ${sizeText(this.#options.maxBytes)}.`;
    }
    return hasKeyboard() ? "Enter sends. Shift+Enter starts a new line." : "";
  }
}
