// Tool calls as text. What a browser would hide, or obey by reordering, is written as an escape.

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

function visible(text) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(INVISIBLE, (character) => character.split("").map(escaped).join(""));
}

// Protobuf shuffles an object's keys.
function sorted(_, value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

// A notice says, for example, that the call may already have taken effect.
export function callText({ tool, arguments: given = {}, notice }) {
  const lines = typeof given === "string" ? [given] : JSON.stringify(given, sorted, 2).split("\n");
  return [tool, ...lines, notice].filter(Boolean).map(visible).join("\n");
}

export function stepText({ tool, ok, ms }) {
  if (ok === undefined) return visible(tool);
  return `${visible(tool)} · ${ok ? "ok" : "failed"} · ${ms ?? 0} ms`;
}
