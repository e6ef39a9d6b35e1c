// Describes one run: the user's message, what the agent did and said, and how it ended.

import { approvalElement, stepElement } from "./calls.js";
import { copyButton } from "./clipboard.js";
import { isActive, openEntry } from "./conversation.js";
import { icon } from "./dom.js";
import { markdownElement, plainText } from "./markdown.js";
import { questionElement } from "./questions.js";

export function runElement(run, status, actions) {
  const isDisabled = status.isActing || status.isStopping;
  const describe = {
    message: (entry) => messageElement(entry, run, actions.files),
    text: (entry) => [
      "article",
      { class: "agent", "aria-label": "Agent" },
      markdownElement(entry.blocks),
    ],
    step: stepElement,
    question: (entry) =>
      questionElement(entry, isDisabled, (text) => actions.answer(run.id, entry.id, text)),
    approval: (entry) =>
      approvalElement(entry, isDisabled, (decision) => actions.decide(run.id, decision)),
  };
  const origin = run.isOwn ? "You started this in another program." : `This is from ${run.caller}.`;
  return [
    "div",
    { key: run.id, class: status.hasFailed ? "run failed" : "run" },
    status.isAlone && ["p", { class: "note" }, origin],
    ...run.entries.map((entry) => describe[entry.kind](entry)),
    ["div", { key: "end", class: "end" }, ending(run, status, actions)],
  ];
}

function messageElement({ text, files }, run, storedFiles) {
  return [
    "article",
    { class: "user", "aria-label": run.isOwn ? "You" : run.caller },
    files.length && [
      "ul",
      { class: "files" },
      ...files.map((file) => storedFiles.item(run.id, file)),
    ],
    text.trim() && ["p", { dir: "auto" }, text.trim()],
  ];
}

function ending(run, status, actions) {
  const last = run.entries.at(-1);
  if (!last) return ["p", { class: "note" }, outcomeForApprover(status.decision)];
  if (status.hasFailed)
    return failureElement(run, status.canRetry && (() => actions.retry(run.id)));
  if (run.state === "completed") {
    if (last.kind === "text") return copyButton("Copy the answer", run.answer);
    return ["p", { class: "progress" }, "The agent finished without an answer."];
  }
  if (!isActive(run) && !status.isStopping) return null;
  return ["p", { class: "progress" }, icon("spinner"), progressText(run, status)];
}

// An approver sees a call only while it waits, and nothing else of another's conversation.
function outcomeForApprover(decision) {
  if (!decision) return "Nothing here waits for your approval any more.";
  return decision.approved ? "You approved the call." : "You refused the call.";
}

function progressText(run, { isStopping, isConnected }) {
  if (isStopping)
    return isConnected ? "Stopping…" : "This will be stopped as soon as the agent is back.";
  if (!isConnected) return "Waiting for the connection…";
  return run.state === "submitted" ? "Waiting to start…" : "Working…";
}

function failureElement(run, onclick) {
  return [
    "div",
    { class: "failure" },
    icon(run.state === "canceled" ? "stop" : "alert"),
    [
      "div",
      {},
      ["strong", {}, failureTitle(run)],
      run.failure && ["p", {}, run.failure],
      ["p", { class: "muted" }, "The agent will not remember this message."],
    ],
    onclick && ["button", { onclick }, "Retry"],
  ];
}

function failureTitle({ state }) {
  return (
    { canceled: "Stopped", rejected: "The agent refused this message" }[state] ??
    "The agent could not answer"
  );
}

// For a screen reader, once a run has ended or waits.
export function announcement(run) {
  const entry = openEntry(run) ?? run.entries.at(-1);
  if (entry?.kind === "approval" && entry.isOpen) return `A call of ${entry.tool} needs approval.`;
  if (entry?.isOpen)
    return [plainText(entry.blocks), ...entry.choices.map(({ question }) => question)].join(" ");
  if (run.state !== "completed") return `${failureTitle(run)}. ${run.failure}`;
  return entry?.kind === "text" ? plainText(entry.blocks) : "The agent has finished.";
}
