// The address's fragment names what is open: a conversation, a single run, or nothing yet.

export function addressOf({ conversation, run }) {
  return `#${new URLSearchParams(conversation ? { conversation } : { run })}`;
}

export function openPlace(userId) {
  // Back must not bring one user to where another has been in this tab.
  const isOthers = history.state && history.state !== userId;
  history.replaceState(userId, "", isOthers ? location.pathname : location.href);
  const fields = new URLSearchParams(location.hash.slice(1));
  return { conversation: fields.get("conversation") ?? "", run: fields.get("run") ?? "" };
}
