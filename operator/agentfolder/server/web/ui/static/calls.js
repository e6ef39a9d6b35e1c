// Tool calls as text. What a browser would hide, or obey by reordering, is written as an escape.

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

function visible(text) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(INVISIBLE, (character) => character.split("").map(escaped).join(""));
}

export function callText({ tool, arguments: given = {} }) {
  const lines = typeof given === "string" ? [given] : JSON.stringify(given, null, 2).split("\n");
  return [tool, ...lines].map(visible).join("\n");
}

export function stepText({ tool, ok, ms }) {
  if (ok === undefined) return visible(tool);
  return `${visible(tool)} · ${ok ? "ok" : "failed"} · ${ms ?? 0} ms`;
}
