// Whatever the agent says is untrusted, and reaches the page only as text nodes.

import { Unauthorized, call, fetchCard, stateOf, stream, textOf, userMessage } from "./a2a.js";

const SPEAKERS = { user: "You", agent: "Agent", question: "Question", failure: "Not finished" };
const CONVERSATION_KEY = `conversation:${location.pathname}`;
const LOST = "The connection was lost. The agent carries on: reload the page to catch up.";
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));

let token = "";
let task = null;
let busy = false;

const isAsking = () => stateOf(task) === "INPUT_REQUIRED";
const isWorking = () => ["SUBMITTED", "WORKING"].includes(stateOf(task));

function element(tag, ...children) {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

function render() {
  page["sign-in"].hidden = Boolean(token);
  page.composer.hidden = page.restart.hidden = !token;
  page.send.disabled = page.restart.disabled = busy;
  page.stop.hidden = !isWorking() && !isAsking();
  page.prompt.textContent = isAsking() ? "Your answer" : "Message";
  page.status.textContent = busy ? "Working…" : "Enter sends. Shift+Enter starts a new line.";
  // Screen readers wait for the whole answer.
  page.log.ariaBusy = String(busy);
}

// Follows new text, unless the reader has scrolled up.
function keepingTheEndInView(change) {
  const { scrollHeight, scrollTop, clientHeight } = page.scroller;
  change();
  if (scrollHeight - scrollTop - clientHeight < 60) {
    page.scroller.scrollTop = page.scroller.scrollHeight;
  }
}

function addEntry(kind, text) {
  const body = element("p", text);
  const entry = element("article", element("h2", SPEAKERS[kind]), body);
  entry.className = `entry ${kind}`;
  keepingTheEndInView(() => page.log.append(entry));
  return body;
}

function showStatus(shown) {
  const note = textOf(shown.status.message);
  const state = stateOf(shown);
  if (state === "INPUT_REQUIRED") addEntry("question", note);
  if (state === "CANCELED") addEntry("failure", "Stopped.");
  if (state === "FAILED" || state === "REJECTED") addEntry("failure", note || "The run failed.");
}

function showTask(shown) {
  for (const message of shown.history ?? []) {
    if (message.messageId === shown.status.message?.messageId) continue;
    addEntry(message.role === "ROLE_USER" ? "user" : "agent", textOf(message));
  }
  showStatus(shown);
}

async function follow(events, onAccepted) {
  const drafts = new Map();
  for await (const { task: accepted, statusUpdate, artifactUpdate } of events) {
    if (accepted) {
      task = accepted;
      sessionStorage.setItem(CONVERSATION_KEY, task.contextId);
      onAccepted?.();
    } else if (statusUpdate) {
      task.status = statusUpdate.status;
      showStatus(task);
    } else if (artifactUpdate) {
      const { artifact, append } = artifactUpdate;
      if (!drafts.has(artifact.artifactId)) drafts.set(artifact.artifactId, addEntry("agent", ""));
      const body = drafts.get(artifact.artifactId);
      keepingTheEndInView(() => body[append ? "append" : "replaceChildren"](textOf(artifact)));
    }
    render();
  }
  if (!task || isWorking()) throw new Error(LOST);
}

function showError(error) {
  page.error.textContent = error.message;
  if (error instanceof Unauthorized) token = "";
}

async function exclusively(work) {
  if (busy) return;
  busy = true;
  page.error.textContent = "";
  render();
  await work().catch(showError);
  busy = false;
  render();
  (token ? page.message : page.token).focus();
}

// The agent stores the conversation, so asking for it both checks the token and restores it.
async function connect() {
  const offered = page.token.value.trim();
  const contextId = sessionStorage.getItem(CONVERSATION_KEY);
  const query = contextId ? { contextId, pageSize: 100 } : { pageSize: 1 };
  const found = await call(offered, "ListTasks", query);
  const tasks = contextId ? (found.tasks ?? []).reverse() : [];
  token = offered;
  task = tasks.at(-1) ?? null;
  page.token.value = "";
  page.log.replaceChildren();
  tasks.forEach(showTask);
  render();
  if (isWorking()) await follow(stream(token, "SubscribeToTask", { id: task.id }));
}

async function send() {
  const text = page.message.value;
  if (!text.trim()) return;
  const ids = { contextId: task?.contextId, taskId: isAsking() ? task.id : undefined };
  // The text stays in its box until the agent has it, so a refusal loses nothing.
  await follow(stream(token, "SendStreamingMessage", { message: userMessage(text, ids) }), () => {
    page.message.value = page.message.value.replace(text, "");
    addEntry("user", text).scrollIntoView();
  });
}

async function stop() {
  const stopped = await call(token, "CancelTask", { id: task.id });
  // An open stream reports it.
  if (busy || stateOf(task) === "CANCELED") return;
  task = stopped;
  showStatus(task);
}

async function restart() {
  sessionStorage.removeItem(CONVERSATION_KEY);
  task = null;
  page.log.replaceChildren();
}

function showCard({ name, description, skills = [] }) {
  document.title = page.name.textContent = name;
  page.description.textContent = description;
  for (const skill of skills.filter((skill) => skill.description !== description)) {
    const examples = (skill.examples ?? []).map((example) => element("p", element("q", example)));
    const summary = [element("strong", skill.name), element("p", skill.description ?? "")];
    page.skills.append(element("li", ...summary, ...examples));
  }
}

function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    exclusively(work);
  });
}

onSubmit(page["sign-in"], connect);
onSubmit(page.composer, send);
page.restart.addEventListener("click", () => exclusively(restart));
page.stop.addEventListener("click", () => stop().catch(showError).finally(render));
page.message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!busy) page.composer.requestSubmit();
});
fetchCard().then(showCard, showError);
