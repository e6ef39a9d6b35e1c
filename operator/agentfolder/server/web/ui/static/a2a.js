// A2A 1.0 over JSON-RPC. Addresses are relative, so the page works behind any proxy.

export class Unauthorized extends Error {}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The agent cannot be reached.");
  });
  if (response.status === 401) throw new Unauthorized("The agent does not accept this token.");
  if (response.status === 413) throw new Error("The message is too long.");
  if (!response.ok) throw new Error(`The agent answered HTTP ${response.status}.`);
  return response;
}

function post(token, method, params) {
  if (!/^[ -~]+$/.test(token)) throw new Unauthorized("A token has only ASCII characters.");
  return request("../", {
    method: "POST",
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      "A2A-Version": "1.0",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
}

function resultOf(text) {
  let reply;
  try {
    reply = JSON.parse(text);
  } catch {
    throw new Error("The agent's reply is not JSON.");
  }
  if (reply.error) throw new Error(reply.error.message);
  return reply.result;
}

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    // A broken stream ends like any other: the caller knows whether the task was done.
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const complete = (rest + value).split("\n");
    rest = complete.pop();
    yield* complete;
  }
}

export async function fetchCard() {
  return (await request("../.well-known/agent-card.json")).json();
}

export async function call(token, method, params) {
  return resultOf(await (await post(token, method, params)).text());
}

export async function* stream(token, method, params) {
  const response = await post(token, method, params);
  if (!response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    yield resultOf(await response.text());
    return;
  }
  for await (const line of lines(response.body)) {
    if (line.startsWith("data:")) yield resultOf(line.slice("data:".length));
  }
}

export function userMessage(part, ids) {
  // randomUUID is missing on plain HTTP.
  const messageId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return { messageId, role: "ROLE_USER", parts: [part], ...ids };
}

export function textOf(content) {
  const partText = (part) => part.text ?? JSON.stringify(part.data ?? part.url, null, 2);
  return (content?.parts ?? []).map(partText).join("");
}

// A request for approval, or the answer to one.
export function approvalOf(message) {
  return message?.parts?.find((part) => part.data?.approval?.id)?.data.approval;
}

export function stateOf(task) {
  return task?.status.state.replace("TASK_STATE_", "");
}
