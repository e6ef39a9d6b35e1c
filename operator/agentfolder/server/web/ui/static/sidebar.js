// The user's conversations, the approvals that wait for them, and their account.

import { addressOf } from "./addresses.js";
import { visible } from "./calls.js";
import { draw, icon } from "./dom.js";

const DAY_MS = 86_400_000;
const NOTES = { submitted: "Working", working: "Working", input_required: "Waiting" };

export class Sidebar {
  #parts;
  #options;
  #conversations = [];
  #approvals = [];
  #hasMore = false;
  #isLoaded = false;
  #current = "";

  constructor(parts, options) {
    this.#parts = parts;
    this.#options = options;
    const isNameless = options.user.name.startsWith("token#"); // It is only a place in a list.
    parts.user.textContent = isNameless ? "Signed in" : options.user.name;
    parts.user.title = options.user.name;
    parts.signOut.hidden = !options.onSignOut;
    parts.signOut.onclick = options.onSignOut || null;
    parts.sidebar.onclick = ({ target }) => {
      if (target.closest("a")) parts.sidebar.togglePopover(false);
    };
  }

  async refresh(isLatest) {
    const { conversations, hasMore, approvals } = await this.#options.api.get("overview");
    if (!isLatest()) return;
    // Later pages stay, as long as the first one joins them.
    const end = conversations.at(-1);
    const joins =
      hasMore &&
      this.#conversations.some(({ id, usedAt }) => id === end.id && usedAt === end.usedAt);
    const later = joins ? this.#conversations.filter(({ usedAt }) => usedAt <= end.usedAt) : [];
    this.#conversations = distinct([...conversations, ...later]);
    if (this.#conversations.length === conversations.length) this.#hasMore = hasMore;
    this.#approvals = approvals;
    this.#isLoaded = true;
    this.#draw();
  }

  mark({ id, runId }) {
    const current = addressOf({ conversation: id, run: runId });
    if (current === this.#current) return;
    this.#current = current;
    this.#draw();
  }

  async #loadMore() {
    const { usedAt: time, id } = this.#conversations.at(-1);
    const { conversations, hasMore } = await this.#options.api.get("overview", { time, id });
    this.#conversations = distinct([...this.#conversations, ...conversations]);
    this.#hasMore = hasMore;
    this.#draw();
  }

  #draw() {
    const { lists, badge, menu } = this.#parts;
    const { agentName, onProblem } = this.#options;
    const count = this.#approvals.length;
    const onclick = () => this.#loadMore().catch((error) => onProblem(error.message));
    const periods = Map.groupBy(this.#conversations, ({ usedAt }) => periodOf(usedAt));
    draw(lists, [
      count &&
        section(
          "Waiting for your approval",
          this.#approvals.map((each) => this.#approval(each)),
        ),
      ...[...periods].map(([period, items]) =>
        section(
          period,
          items.map((each) => this.#conversation(each)),
        ),
      ),
      this.#isLoaded &&
        !periods.size && [
          "p",
          { key: "none", class: "hint" },
          "Your conversations will be listed here.",
        ],
      this.#hasMore && [
        "button",
        { key: "more", class: "quiet", onclick },
        "Show older conversations",
      ],
    ]);
    badge.hidden = !count;
    badge.textContent = count;
    menu.ariaLabel = count
      ? `Conversations, and ${count} waiting for your approval`
      : "Conversations";
    document.title = count ? `(${count}) ${agentName}` : agentName;
  }

  #conversation({ id, title, state }) {
    const note = NOTES[state] && ["small", {}, NOTES[state]];
    return this.#item(
      id,
      addressOf({ conversation: id }),
      ["span", { dir: "auto", title }, title],
      note,
    );
  }

  #approval({ run, conversation, tool, caller }) {
    const parts = [icon("shield"), ["span", {}, visible(tool)], caller && ["small", {}, caller]];
    return this.#item(run, addressOf({ conversation, run }), ...parts);
  }

  #item(key, href, ...content) {
    return [
      "li",
      { key },
      ["a", { href, "aria-current": href === this.#current && "page" }, ...content],
    ];
  }
}

function section(heading, items) {
  return [
    "section",
    { key: heading },
    ["h2", {}, heading],
    ["ul", { "aria-label": heading }, ...items],
  ];
}

function distinct(conversations) {
  const seen = new Set();
  return conversations.filter(({ id }) => !seen.has(id) && seen.add(id));
}

function periodOf(time) {
  const days = Math.round(
    (new Date().setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / DAY_MS,
  );
  if (days < 1) return "Today";
  if (days < 2) return "Yesterday";
  return days < 8 ? "Past week" : "Earlier";
}
