// Describes the Markdown that the server has parsed. The agent's text is untrusted, so the
// elements and attributes are checked here once more.

import { copyButton } from "./clipboard.js";

const TAGS = new Set(
  "blockquote br code em hr li ol p s span strong tbody td th thead tr ul".split(" "),
);
const INLINE = new Set("a code em s span strong".split(" "));
const ADDRESS = /^(https?:\/\/|mailto:)/i;
// A block that a stream has not changed is the same object, and is not described again.
const described = new WeakMap();

export function markdownElement(blocks) {
  return ["div", { class: "markdown" }, ...blocks.map(element)];
}

export function plainText(nodes) {
  const text = (node) => plainText(node.slice(2)) + (INLINE.has(node[0]) ? "" : " ");
  return nodes.map((node) => (typeof node === "string" ? node : text(node))).join("");
}

function element(node) {
  if (typeof node === "string") return node;
  if (!described.has(node)) described.set(node, describe(node));
  return described.get(node);
}

function describe([tag, attributes, ...nodes]) {
  const children = nodes.map(element);
  if (tag === "pre") return codeElement(attributes.language, nodes.join(""));
  if (tag === "table") return ["div", { class: "table", tabindex: 0 }, ["table", {}, ...children]];
  if (tag === "a" && ADDRESS.test(attributes.href)) {
    const { href } = attributes;
    return ["a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, ...children];
  }
  // The page's own headings take the first two levels.
  if (/^h[1-6]$/.test(tag))
    return [`h${Math.min(6, Number(tag[1]) + 2)}`, { dir: "auto" }, ...children];
  const dir = ["p", "ol", "ul"].includes(tag) && "auto";
  return [
    TAGS.has(tag) ? tag : "span",
    { class: attributes.class, start: attributes.start, dir },
    ...children,
  ];
}

function codeElement(language, code) {
  return [
    "div",
    { class: "code" },
    ["div", { class: "bar" }, ["span", {}, language], copyButton("Copy the code", code)],
    ["pre", { tabindex: 0 }, ["code", {}, code]],
  ];
}
