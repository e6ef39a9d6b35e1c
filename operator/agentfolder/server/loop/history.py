"""Keep a conversation within its size. Tokens are estimated, since each model counts its own."""

from collections.abc import Sequence

from agentfolder.server.conversation import Message

CHARACTERS_PER_TOKEN = 4
REMOVED = "[This result was removed to save space.]"
CUT = "\n[The rest was cut to save space.]"
SUMMARY_PROMPT = (
    "Summarise this conversation between a user and an agent, so that the agent can go on from "
    "the summary alone. Keep the user's aims and constraints, what was decided, found and done, "
    "exact names and numbers, and what is still open."
)


def _size(message: Message) -> int:
    return len(message.text) + sum(len(c.name) + len(c.arguments) for c in message.tool_calls)


def excess(messages: Sequence[Message], max_tokens: int | None) -> int:
    """By how many characters the messages are too long."""
    if max_tokens is None:
        return 0
    return max(0, sum(map(_size, messages)) - max_tokens * CHARACTERS_PER_TOKEN)


def latest_round(messages: Sequence[Message]) -> int:
    """The index of the last message that is no tool result: a call and its results are one."""
    return max((i for i, message in enumerate(messages) if message.role != "tool"), default=0)


def shortened(messages: Sequence[Message], max_tokens: int | None) -> list[Message]:
    """Give up, as needed: old tool results, the oldest exchanges, the ends of new results."""
    kept = list(messages)
    over = excess(kept, max_tokens)
    for index in range(latest_round(kept) if over else 0):
        saved = len(kept[index].text) - len(REMOVED)
        if over > 0 and kept[index].role == "tool" and saved > 0:
            kept[index] = kept[index].model_copy(update={"text": REMOVED})
            over -= saved
    start = 0
    for index in _exchanges(kept):
        if over > 0:
            over -= sum(map(_size, kept[start:index]))
            start = index
    return _cut_results(kept[start:], over) if over > 0 else kept[start:]


def _exchanges(messages: Sequence[Message]) -> list[int]:
    """Where the user speaks after the agent."""
    roles = [message.role for message in messages]
    return [i for i in range(1, len(roles)) if roles[i] == "user" and roles[i - 1] != "user"]


def _cut_results(messages: list[Message], over: int) -> list[Message]:
    first = latest_round(messages) + 1
    results = messages[first:]
    share = max(0, (sum(map(_size, results)) - over) // max(1, len(results)) - len(CUT))
    return messages[:first] + [
        result.model_copy(update={"text": result.text[:share] + CUT})
        if len(result.text) > share + len(CUT)
        else result
        for result in results
    ]


def transcript(messages: Sequence[Message]) -> str:
    lines = []
    for message in messages:
        if message.text:
            lines.append(f"{message.role}: {message.text}")
        lines += [f"assistant calls {call.name}: {call.arguments}" for call in message.tool_calls]
    return "\n\n".join(lines)
