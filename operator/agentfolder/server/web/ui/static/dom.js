// Draws descriptions of elements. A description is a text, or [tag, attributes, ...children].
// Text reaches the page only as text nodes, and nothing here parses HTML.

const SVG = "http://www.w3.org/2000/svg";
const drawn = new WeakMap();

export const icon = (name) => [
  "svg",
  { class: `icon-${name}`, "aria-hidden": "true" },
  ["use", { href: `#icon-${name}` }],
];

// Shows a <template> in place of the screen before, and returns its `data-part` elements by name.
export function showScreen(id) {
  const copy = document.getElementById(id).content.cloneNode(true);
  const parts = [...copy.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
  document.getElementById("screen").replaceChildren(copy);
  return Object.fromEntries(parts);
}

// Changes only what differs, so that a selection, the focus and what was typed all stay.
// A child is matched by its `key` attribute, or else by its position. Falsy ones are left out.
export function draw(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  const nodes = children.flatMap((child, position) => {
    if (!child) return [];
    const key = typeof child === "string" ? position : `${child[0]} ${child[1].key ?? position}`;
    const node = old.get(key) ?? create(child);
    old.delete(key);
    update(node, child, drawn.get(node)?.description);
    drawn.set(node, { key, description: child });
    return [node];
  });
  for (const node of old.values()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(description) {
  if (typeof description === "string") return document.createTextNode("");
  const [tag] = description;
  return ["svg", "use"].includes(tag)
    ? document.createElementNS(SVG, tag)
    : document.createElement(tag);
}

function update(node, description, before) {
  if (description === before) return;
  if (typeof description === "string") {
    if (description.startsWith(node.data)) node.appendData(description.slice(node.length));
    else node.data = description;
    return;
  }
  const [, attributes, ...children] = description;
  for (const name of Object.keys({ ...before?.[1], ...attributes })) {
    if (name !== "key" && attributes[name] !== before?.[1][name]) set(node, name, attributes[name]);
  }
  draw(node, children);
}

function set(element, name, value) {
  if (name.startsWith("on")) element[name] = value;
  else if (value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

// Setting the same text again would make a screen reader repeat a live region.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// On a phone, focus in a text box would bring up the keyboard, and Enter is for a new line.
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;
