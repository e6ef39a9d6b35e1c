// What the browser keeps. Keys start with the page's path, since agents may share an origin.

const PREFIX = `agentfolder:${location.pathname}:`;
const TOKEN = `${PREFIX}token`;
const STATE = `${PREFIX}state`;
const FILES = `${PREFIX}files`;
const signOutKey = (userId) => `${PREFIX}signed-out:${userId}`;

// A browser may refuse storage, or have none left. The page then works from memory.
function attempt(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

const read = (key) => attempt(() => JSON.parse(sessionStorage.getItem(key)));
const write = (key, value) => attempt(() => sessionStorage.setItem(key, JSON.stringify(value)));

export function savedToken() {
  return attempt(() => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN)) ?? "";
}

// The tab always has its own copy, so a reload keeps its user whoever signs in elsewhere.
export function saveToken(token, { onDevice }) {
  attempt(() => sessionStorage.setItem(TOKEN, token));
  if (onDevice) attempt(() => localStorage.setItem(TOKEN, token));
}

// Forgets the tab's token, and the device's too if that is the given one.
export function forgetToken(token) {
  attempt(() => sessionStorage.removeItem(TOKEN));
  attempt(() => localStorage.getItem(TOKEN) === token && localStorage.removeItem(TOKEN));
}

// It is stored, and not sent, so that a tab which is not running learns of it too.
export function recordSignOut(userId) {
  attempt(() => localStorage.setItem(signOutKey(userId), Date.now()));
}

export const lastSignOut = (userId) => attempt(() => localStorage.getItem(signOutKey(userId)));

// One user's unfinished business in this tab, which outlives a reload.
export class TabState {
  userId = "";
  // The time of the user's last sign-out, as it stood when they signed in here.
  signOut = null;
  // By conversation: the `text`, the `files`, and the `attempt` to send them that got no answer.
  drafts = new Map();
  // The runs to cancel once the server answers.
  stops = [];
  // Where to return after a sign-in.
  address = "";
  #isStored = true;
  #savedFileIds = null;

  static load() {
    const [saved, files] = [read(STATE) ?? {}, read(FILES) ?? []];
    const drafts = new Map(saved.drafts);
    for (const draft of drafts.values())
      draft.files = files.filter(({ id }) => draft.files.includes(id));
    return Object.assign(new TabState(), saved, { drafts });
  }

  save() {
    if (!this.#isStored) return;
    const drafts = [...this.drafts].filter(([, draft]) => draft.text || draft.files.length);
    const idsOf = (files) => files.map(({ id }) => id);
    // Files are too large to write at each keystroke, and may not fit at all.
    const files = drafts.flatMap(([, draft]) => draft.files);
    if (idsOf(files).join() !== this.#savedFileIds) write(FILES, files);
    this.#savedFileIds = idsOf(files).join();
    write(STATE, {
      ...this,
      drafts: drafts.map(([id, draft]) => [id, { ...draft, files: idsOf(draft.files) }]),
    });
  }

  // Takes it out of storage for good, and returns a copy that the same user can go on with.
  withdraw() {
    this.#isStored = false;
    for (const key of [STATE, FILES]) attempt(() => sessionStorage.removeItem(key));
    return Object.assign(new TabState(), structuredClone({ ...this }));
  }
}
