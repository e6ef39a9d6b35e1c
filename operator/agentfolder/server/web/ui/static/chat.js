// Whatever the agent says is untrusted, and reaches the page only as text nodes.

import {
  Unauthorized, approvalOf, call, fetchCard, stateOf, stream, textOf, userMessage,
} from "./a2a.js";
import { callText, stepText } from "./calls.js";

const SPEAKERS = {
  user: "You",
  agent: "Agent",
  question: "Question",
  approval: "Call to approve",
  failure: "Not finished",
};
const CONVERSATION_KEY = `conversation:${location.pathname}`;
const LOST = "The connection was lost. The agent carries on: reload the page to catch up.";
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));

let token = "";
let task = null;
let busy = false;
// The message whose reply has not begun. If it is sent again it keeps its id, and so runs once.
let unconfirmed = null;
const stepLines = new Map();

const isAsking = () => stateOf(task) === "INPUT_REQUIRED";
const isWorking = () => ["SUBMITTED", "WORKING"].includes(stateOf(task));
const waitingCall = () => (isAsking() ? approvalOf(task.status.message) : undefined);
const decisionText = ({ approved }) => (approved ? "Approved." : "Refused.");

function element(tag, ...children) {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

function render() {
  page["sign-in"].hidden = Boolean(token);
  page.composer.hidden = page.restart.hidden = !token;
  page.approve.disabled = page.refuse.disabled = page.restart.disabled = busy;
  // A typed "yes" names no call, so it could approve one that this page has not shown.
  page.send.disabled = busy || Boolean(waitingCall());
  keepingTheEndInView(() => (page.decision.hidden = !token || !waitingCall()));
  page.stop.hidden = !isWorking() && !isAsking();
  page.prompt.textContent = isAsking() && !waitingCall() ? "Your answer" : "Message";
  page.status.textContent = busy ? "Working…" : "Enter sends. Shift+Enter starts a new line.";
  if (waitingCall() && !busy) page.status.textContent = "Approve or refuse the call to go on.";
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

function showSteps(taskId, metadata) {
  for (const step of metadata?.steps ?? []) {
    const key = `${taskId} ${step.id}`;
    if (!stepLines.get(key)?.isConnected) {
      stepLines.set(key, Object.assign(element("div"), { className: "step" }));
      keepingTheEndInView(() => page.log.append(stepLines.get(key)));
    }
    keepingTheEndInView(() => (stepLines.get(key).textContent = stepText(step)));
  }
}

function showMessage(message, agentKind) {
  const approval = approvalOf(message);
  if (message.role === "ROLE_USER") {
    addEntry("user", approval ? decisionText(approval) : textOf(message));
  } else if (approval) {
    addEntry("approval", callText(approval));
  } else {
    addEntry(agentKind, textOf(message));
  }
}

function showStatus(shown) {
  const note = textOf(shown.status.message);
  const state = stateOf(shown);
  if (state === "INPUT_REQUIRED") showMessage(shown.status.message, "question");
  if (state === "CANCELED") addEntry("failure", "Stopped.");
  if (state === "FAILED" || state === "REJECTED") addEntry("failure", note || "The run failed.");
}

function showTask(shown) {
  for (const message of shown.history ?? []) {
    if (message.messageId === shown.status.message?.messageId) continue;
    showMessage(message, "agent");
    // The history does not say when each step ran, so all of them follow its first message.
    if (message === shown.history[0]) showSteps(shown.id, shown.metadata);
  }
  showStatus(shown);
}

function showResult(shown) {
  showSteps(shown.id, shown.metadata);
  for (const artifact of shown.artifacts ?? []) addEntry("agent", textOf(artifact));
  showStatus(shown);
}

// Text before a tool call was streamed as the answer. It keeps its entry, and the answer gets another.
function endRemark(drafts, text) {
  const body = drafts.get("answer") ?? addEntry("agent", "");
  keepingTheEndInView(() => body.replaceChildren(text));
  drafts.delete("answer");
}

async function follow(events, onAccepted) {
  const drafts = new Map();
  for await (const { task: accepted, statusUpdate, artifactUpdate } of events) {
    if (accepted) {
      task = accepted;
      sessionStorage.setItem(CONVERSATION_KEY, task.contextId);
      onAccepted?.();
      // A message that came before, or came too late, gives its task as it stands.
      if (!isWorking()) showResult(task);
    } else if (statusUpdate) {
      task.status = statusUpdate.status;
      if (isWorking() && task.status.message) endRemark(drafts, textOf(task.status.message));
      showSteps(task.id, statusUpdate.metadata);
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
  if (!text.trim() || waitingCall()) return;
  const ids = { contextId: task?.contextId, taskId: isAsking() ? task.id : undefined };
  if (textOf(unconfirmed) !== text) unconfirmed = userMessage({ text }, ids);
  // The text stays in its box until the agent has it, so a refusal loses nothing.
  await follow(stream(token, "SendStreamingMessage", { message: unconfirmed }), () => {
    unconfirmed = null;
    page.message.value = page.message.value.replace(text, "");
    addEntry("user", text).scrollIntoView();
  });
}

async function decide(approved) {
  const approval = { id: waitingCall().id, approved };
  const message = userMessage({ data: { approval } }, { taskId: task.id });
  await follow(stream(token, "SendStreamingMessage", { message }), () => {
    if (isWorking()) addEntry("user", decisionText(approval));
    else page.error.textContent = "That call had already been answered.";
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
  task = unconfirmed = null;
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

function onDecision(button, approved) {
  // The second click of a double click could land on the next call.
  button.addEventListener("click", ({ detail }) => detail > 1 || exclusively(() => decide(approved)));
}

onDecision(page.approve, true);
onDecision(page.refuse, false);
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
