// Finds out who the user is, and shows the sign-in or the chat.

import { Api, Intercepted, Unauthorized, fetchCard } from "./api.js";
import { Chat } from "./chat.js";
import { setText, showScreen } from "./dom.js";
import {
  TabState,
  forgetToken,
  lastSignOut,
  recordSignOut,
  saveToken,
  savedToken,
} from "./storage.js";

const RETRY_MS = 2000;
const EXPIRED = "The agent no longer accepts your token. Sign in again.";

let card = { name: "Agent", description: "", skills: [] };
let state = TabState.load();

async function start() {
  forgetIfSignedOut();
  const token = savedToken();
  const { status } = showScreen("waiting");
  for (;;) {
    try {
      card = (await fetchCard()) ?? card;
      document.title = card.name;
      return await enter(token);
    } catch (error) {
      if (error instanceof Unauthorized || error instanceof Intercepted) {
        return leave(token, token && EXPIRED);
      }
      setText(status, `${error.message} Trying again…`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

// Shows the chat if the server accepts the token. An empty one leaves it to a proxy.
async function enter(token, onDevice = false) {
  const api = new Api(token);
  const user = await api.get("user");
  api.userId = user.id;
  if (token) saveToken(token, { onDevice });
  if (state.userId && state.userId !== user.id) {
    forgetUser();
  } else if (state.address && !location.hash) {
    history.replaceState(null, "", state.address);
  }
  Object.assign(state, { userId: user.id, signOut: lastSignOut(user.id), address: "" }).save();

  api.onDenied = (error) => whenDenied(api, token, error);
  const onSignOut = () => {
    api.close();
    forgetUser();
    leave(token, "");
    recordSignOut(user.id);
  };
  new Chat({ api, user, card, state, onSignOut: token && onSignOut });
}

async function whenDenied(api, token, error) {
  // A proxy may have refused only this one request, and a reload would then never end.
  if (error instanceof Intercepted && !(await isIntercepted(token))) return;
  if (api.signal.aborted) return;
  api.close();
  if (token && error instanceof Unauthorized) return leave(token, EXPIRED);
  // The proxy signs the user in on a reload, which may lose the address's fragment.
  state.address = location.hash;
  state.save();
  showScreen("waiting");
  location.reload();
}

function isIntercepted(token) {
  return new Api(token).get("user").then(
    () => false,
    (error) => error instanceof Intercepted,
  );
}

function forgetUser() {
  state.withdraw();
  state = new TabState();
  clearAddress();
}

// Returns whether the user has signed out in another tab.
function forgetIfSignedOut() {
  if (state.signOut === lastSignOut(state.userId)) return false;
  forgetToken();
  forgetUser();
  return true;
}

const clearAddress = () => history.replaceState(null, "", location.pathname);

// The drafts now stay only in memory, and only the same user gets them back.
function leave(token, reason) {
  forgetToken(token);
  state = state.withdraw();
  if (state.userId) {
    state.address ||= location.hash;
    clearAddress();
  }
  showSignIn(reason);
}

function showSignIn(reason) {
  const parts = showScreen("sign-in");
  document.title = parts.name.textContent = card.name;
  parts.description.textContent = card.description === card.name ? "" : card.description;
  parts.problem.textContent = reason;
  parts.token.focus();
  parts.form.onsubmit = async (event) => {
    event.preventDefault();
    if (parts.form.ariaBusy) return;
    parts.form.ariaBusy = "true";
    parts.problem.textContent = "";
    try {
      const token = parts.token.value.trim();
      if (!/^[ -~]+$/.test(token)) throw new Error("That is not a token. Paste it again.");
      await enter(token, parts.remember.checked);
    } catch (error) {
      parts.problem.textContent = error.message;
      parts.form.ariaBusy = null;
      parts.token.select();
    }
  };
}

addEventListener("storage", () => forgetIfSignedOut() && location.reload());
// The browser may restore a page whose user has signed out in another tab meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
start();
