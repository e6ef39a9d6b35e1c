// Describes tool calls: those that have run, and those that need approval.

import { icon } from "./dom.js";

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

// What a browser would hide, or obey by reordering, is written as an escape.
export function visible(text) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(INVISIBLE, (character) => character.split("").map(escaped).join(""));
}

const argumentsElement = (lines) => ["pre", { class: "arguments" }, lines.map(visible).join("\n")];
const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export function stepElement({ tool, ok, ms, arguments: lines, result }) {
  const isRunning = ok === undefined;
  const outcome = isRunning ? "running" : `${ok ? "done" : "failed"} · ${duration(ms)}`;
  const mark = icon(isRunning ? "spinner" : ok ? "check" : "cross");
  const summary = [mark, ["code", {}, visible(tool)], " ", ["span", {}, outcome]];
  if (!lines) return ["div", { class: "step" }, ["p", {}, ...summary]];
  return [
    "details",
    { class: "step" },
    ["summary", {}, ...summary],
    ["h3", {}, "Arguments"],
    argumentsElement(lines),
    result && ["h3", {}, "Result"],
    result && ["pre", {}, result],
  ];
}

export function approvalElement(call, isDisabled, onDecision) {
  const { id, tool, notice, isOpen, mayAnswer, approvers, answer } = call;
  const waiting = [
    "p",
    { class: "muted" },
    `Waiting for ${approvers} to answer. This page updates by itself.`,
  ];
  return [
    "article",
    { key: id, class: isOpen ? "card approval open" : "card approval", "aria-label": "Approval" },
    ["h3", {}, icon("shield"), ["span", {}, isOpen ? "Approval needed" : outcomeOf(answer)]],
    [
      "p",
      {},
      "The agent ",
      isOpen ? "wants" : "asked",
      " to call ",
      ["code", {}, visible(tool)],
      " with:",
    ],
    argumentsElement(call.arguments),
    // It says, for example, that the call may already have taken effect.
    notice && ["p", { class: "notice" }, visible(notice)],
    answer?.reason && ["p", {}, `Reason: ${answer.reason}`],
    isOpen && (mayAnswer ? decisionElement(id, isDisabled, onDecision) : waiting),
  ];
}

function outcomeOf(answer) {
  if (!answer) return "Not answered";
  return (answer.approved ? "Approved" : "Refused") + (answer.by && ` by ${answer.by}`);
}

function decisionElement(id, disabled, onDecision) {
  const button = (label, approved) => {
    const onclick = ({ detail, currentTarget }) => {
      const reason = approved ? "" : currentTarget.parentNode.querySelector("input").value;
      // The second click of a double click could land on the next call.
      if (detail < 2) onDecision({ id, approved, reason });
    };
    return ["button", { class: approved && "primary", disabled, onclick }, label];
  };
  const label = "Reason, if you refuse";
  const reason = ["input", { "aria-label": label, placeholder: label, maxlength: 2000 }];
  return ["div", { class: "decision" }, reason, button("Refuse", false), button("Approve", true)];
}
