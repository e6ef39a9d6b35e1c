"""Shorten a conversation to a token limit. Tokens are estimated: each model counts its own."""

from collections.abc import Sequence

from agentfolder.server.conversation import Message, ProviderData

CHARACTERS_PER_TOKEN = 4
REMOVED = "[This result was removed to save space.]"
CUT = "\n[The rest was cut to save space.]"
SUMMARY_PROMPT = (
    "Summarise this conversation between a user and an agent, so that the agent can go on from "
    "the summary alone. Keep the user's aims and constraints, what was decided, found and done, "
    "exact names and numbers, and what is still open."
)


def _size(message: Message) -> int:
    calls = sum(len(call.name) + len(call.arguments) for call in message.tool_calls)
    return len(message.text) + calls + _reasoning_size(message.provider_data)


def _reasoning_size(data: ProviderData | None) -> int:
    """Hidden reasoning is about as long as the signature that encrypts it."""
    if data is None:
        return 0
    parts = (max(len(part.reasoning), len(part.signature or "")) for part in data.parts)
    return max(sum(parts), len(str(data.details or "")))


def tokens(messages: Sequence[Message]) -> int:
    return sum(map(_size, messages)) // CHARACTERS_PER_TOKEN


def excess(messages: Sequence[Message], max_tokens: int | None) -> int:
    """By how many characters the messages are too long."""
    if max_tokens is None:
        return 0
    return max(0, sum(map(_size, messages)) - max_tokens * CHARACTERS_PER_TOKEN)


def latest_round(messages: Sequence[Message]) -> int:
    """The index of the last message that is no tool result: a call and its results are one."""
    return max((i for i, message in enumerate(messages) if message.role != "tool"), default=0)


def shortened(messages: Sequence[Message], max_tokens: int | None) -> list[Message]:
    """Drop, as needed: old tool results, the oldest exchanges, the ends of new results."""
    return _cut_results(_without_old(messages, max_tokens), max_tokens)


def fitted(messages: Sequence[Message], max_tokens: int) -> list[Message]:
    """As `shortened`, for a limit that must be met: only the newest user message stays whole."""
    kept = _without_old(messages, max_tokens)
    if not excess(kept, max_tokens):
        return kept
    prompt = max((i for i, message in enumerate(kept) if message.role == "user"), default=0)
    latest = latest_round(kept)
    rounds = [i for i in range(prompt + 1, latest + 1) if kept[i].role == "assistant"]
    for start in rounds:
        if not excess(later := kept[: prompt + 1] + kept[start:], max_tokens):
            return later
    if not rounds:
        return kept[prompt:]
    question, call, results = kept[prompt], kept[latest], kept[latest + 1 :]
    if excess([question, call], max_tokens // 2):
        call = _without_arguments(call)
    return _cut_results([question, call, *results], max_tokens)


def _without_arguments(message: Message) -> Message:
    calls = tuple(call.model_copy(update={"arguments": "{}"}) for call in message.tool_calls)
    return Message(role="assistant", tool_calls=calls)


def _without_old(messages: Sequence[Message], max_tokens: int | None) -> list[Message]:
    kept = list(messages)
    over = excess(kept, max_tokens)
    for index in range(latest_round(kept) if over else 0):
        saved = len(kept[index].text) - len(REMOVED)
        if over > 0 and kept[index].role == "tool" and saved > 0:
            kept[index] = kept[index].model_copy(update={"text": REMOVED})
            over -= saved
    start = 0
    for index in _exchange_starts(kept):
        if over > 0:
            over -= sum(map(_size, kept[start:index]))
            start = index
    return kept[start:]


def _exchange_starts(messages: Sequence[Message]) -> list[int]:
    """The index of each user message that follows the agent's."""
    roles = [message.role for message in messages]
    return [i for i in range(1, len(roles)) if roles[i] == "user" and roles[i - 1] != "user"]


def _cut_results(messages: list[Message], max_tokens: int | None) -> list[Message]:
    if not (over := excess(messages, max_tokens)):
        return messages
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
