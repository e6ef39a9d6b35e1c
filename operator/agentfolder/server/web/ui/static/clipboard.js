// The button that copies a text.

import { icon } from "./dom.js";

const CONFIRMATION_MS = 2000;

export function copyButton(label, text) {
  const onclick = async ({ currentTarget: button }) => {
    button.dataset.result = (await copy(text)) ? "Copied" : "Not copied";
    setTimeout(() => delete button.dataset.result, CONFIRMATION_MS);
  };
  return [
    "button",
    { class: "quiet copy", "aria-label": label, title: label, onclick },
    icon("copy"),
  ];
}

function copy(text) {
  // The clipboard's own API is missing on plain HTTP.
  if (navigator.clipboard)
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  const focused = document.activeElement;
  const box = Object.assign(document.createElement("textarea"), {
    value: text,
    readOnly: true,
    className: "unseen",
  });
  document.body.append(box);
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  focused.focus();
  return isCopied;
}
