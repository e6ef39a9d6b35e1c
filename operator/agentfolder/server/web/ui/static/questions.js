// Describes a question. One choice of one option is answered by a button, and others by a form.

import { markdownElement } from "./markdown.js";

export function questionElement({ id, blocks, choices, isOpen }, isDisabled, onAnswer) {
  const [first] = choices;
  const isSimple = choices.length === 1 && !first.multiple && first.options.length > 0;
  const disabled = isDisabled || !isOpen;
  const answers = isSimple ? buttons : form;
  return [
    "article",
    { key: id, class: isOpen ? "card question open" : "card question", "aria-label": "Question" },
    blocks.length && markdownElement(blocks),
    first && answers(choices, { disabled, isOpen, onAnswer }),
  ];
}

function optionContent({ label, description }) {
  return ["span", {}, label, description && ["small", {}, description]];
}

function buttons([{ question, options }], { disabled, onAnswer }) {
  const button = (option) => {
    // The second click of a double click could land on the next question.
    const onclick = ({ detail }) => detail > 1 || onAnswer(option.label);
    return ["button", { class: "option", onclick }, optionContent(option)];
  };
  return ["fieldset", { disabled }, ["legend", {}, question], ...options.map(button)];
}

function form(choices, { disabled, isOpen, onAnswer }) {
  const onsubmit = (event) => {
    event.preventDefault();
    const text = answerText(choices, new FormData(event.target));
    if (text) onAnswer(text);
  };
  const fields = choices.map((choice, index) => fieldset(choice, `choice-${index}`, disabled));
  return [
    "form",
    { onsubmit },
    ...fields,
    isOpen && ["button", { class: "primary", disabled }, "Answer"],
  ];
}

function fieldset({ question, options, multiple }, name, disabled) {
  const type = multiple ? "checkbox" : "radio";
  const option = (each) => [
    "label",
    { class: "option" },
    ["input", { type, name, value: each.label }],
    optionContent(each),
  ];
  const fields = options.length
    ? options.map(option)
    : [["input", { name, "aria-label": question }]];
  return ["fieldset", { disabled }, ["legend", {}, question], ...fields];
}

function answerText(choices, data) {
  const lines = choices.map(({ question }, index) => {
    const picked = data.getAll(`choice-${index}`).join(", ").trim();
    return picked && (choices.length > 1 ? `${question} ${picked}` : picked);
  });
  return lines.filter(Boolean).join("\n");
}
