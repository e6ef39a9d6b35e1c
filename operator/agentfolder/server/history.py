"""Shorten a conversation to a token limit. Tokens are estimated: each model counts its own."""

from collections.abc import Callable, Sequence

from agentfolder.server.conversation import TEXT, FileReference, Message, ProviderData

CHARACTERS_PER_TOKEN = 4
IMAGE_TOKENS = 1600
"""About the most that an image costs, or the picture of a PDF's page: providers scale them down."""
MAX_REQUEST_FILES = 20
MAX_REQUEST_FILE_BYTES = 8 << 20
REMOVED = "[This result was removed to save space.]"
_FILE_REMOVED = "was removed to save space"
CUT = "\n[The rest was cut to save space.]"
SUMMARY_PROMPT = (
    "Summarise this conversation between a user and an agent, so that the agent can go on from "
    "the summary alone. Keep the user's aims and constraints, what was decided, found and done, "
    "exact names and numbers, and what is still open."
)


def _size(message: Message) -> int:
    calls = sum(len(call.name) + len(call.arguments) for call in message.tool_calls)
    files = sum(map(_file_size, message.files))
    return len(message.text) + calls + files + _reasoning_size(message.provider_data)


def _file_size(file: FileReference) -> int:
    pictures = 1 if file.is_image else file.pages
    return file.characters + pictures * IMAGE_TOKENS * CHARACTERS_PER_TOKEN


def _reasoning_size(data: ProviderData | None) -> int:
    """The reasoning's length. If it is hidden, its signature is about as long."""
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


def files_in(messages: Sequence[Message]) -> list[FileReference]:
    return [file for message in messages for file in message.files]


def with_note(message: Message, note: str) -> Message:
    return message.model_copy(update={"text": f"{message.text}\n\n{note}".lstrip()})


def without_files(
    message: Message, why: str, is_meant: Callable[[FileReference], bool] = lambda _: True
) -> Message:
    """The message with a note in place of some files. `why` ends the note's sentence."""
    for file in filter(is_meant, message.files):
        kept = tuple(each for each in message.files if each is not file)
        message = with_note(message, f'[The file "{file.name}" {why}.]')
        message = message.model_copy(update={"files": kept})
    return message


def with_pdf_text(
    message: Message, is_meant: Callable[[FileReference], bool] = lambda _: True
) -> Message:
    """The message with the text of some PDFs in their place. A scan has none, and stays."""
    files = tuple(
        file.model_copy(update={"media_type": TEXT, "pages": 0})
        if file.pages and file.characters and is_meant(file)
        else file
        for file in message.files
    )
    return message.model_copy(update={"files": files}) if files else message


def with_bounded_files(messages: Sequence[Message]) -> list[Message]:
    """The messages with as many of the newest files as one request may carry.

    Those of the newest user message always stay, and those of the last message that has any.
    """
    kept = list(messages)
    prompt = _newest_prompt(kept)
    newest_first = [i for i in reversed(range(len(kept))) if kept[i].files]
    counted = list(kept[prompt].files) if kept else []
    for index in (i for i in newest_first if i != prompt):
        counted += kept[index].files
        size = sum(map(_bytes_in_memory, counted))
        is_over = len(counted) > MAX_REQUEST_FILES or size > MAX_REQUEST_FILE_BYTES
        if is_over and (index < prompt or index != newest_first[0]):
            kept[index] = without_files(kept[index], _FILE_REMOVED)
    return kept


def _bytes_in_memory(file: FileReference) -> int:
    """The most that a file takes. One emoji makes Python hold each character in four bytes."""
    return 4 * file.characters if file.media_type == TEXT else file.size


def _newest_prompt(messages: Sequence[Message]) -> int:
    return max((i for i, message in enumerate(messages) if message.role == "user"), default=0)


def shortened(messages: Sequence[Message], max_tokens: int | None) -> list[Message]:
    """The messages within a limit, as far as that leaves the latest exchange readable.

    It drops, as needed: all of PDFs but their text, old tool results and files, the oldest
    exchanges, and the ends of new results. The newest user message's files come on top of the
    limit, or a large one would leave no room for any tool's result.
    """
    if max_tokens is not None and messages:
        on_top = sum(map(_file_size, messages[_newest_prompt(messages)].files))
        max_tokens += on_top // CHARACTERS_PER_TOKEN
    return _cut_results(_without_old(messages, max_tokens), max_tokens)


def fitted(messages: Sequence[Message], max_tokens: int) -> list[Message]:
    """As `shortened`, for a limit that must be met: only the newest user message stays whole."""
    kept = _without_old(messages, max_tokens)
    if not excess(kept, max_tokens):
        return kept
    prompt, latest = _newest_prompt(kept), latest_round(kept)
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
    for index, message in enumerate(kept):
        if over > 0 and message.files:
            kept[index] = with_pdf_text(message)
            over -= _size(message) - _size(kept[index])
    prompt = _newest_prompt(kept)
    for index, message in enumerate(kept[: latest_round(kept) if over else 0]):
        if message.role == "tool":
            smaller = message.model_copy(update={"text": REMOVED, "files": ()})
        else:
            smaller = without_files(message, _FILE_REMOVED) if index < prompt else message
        if over > 0 and (saved := _size(message) - _size(smaller)) > 0:
            kept[index] = smaller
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
    return messages[:first] + [_cut_result(result, share) for result in results]


def _cut_result(result: Message, share: int) -> Message:
    if (for_files := sum(map(_file_size, result.files))) > share:
        result, for_files = without_files(result, _FILE_REMOVED), 0
    if len(result.text) <= share - for_files + len(CUT):
        return result
    return result.model_copy(update={"text": result.text[: share - for_files] + CUT})


def transcript(messages: Sequence[Message]) -> str:
    lines = []
    for message in messages:
        if message.text:
            lines.append(f"{message.role}: {message.text}")
        lines += [f'{message.role} attaches the file "{file.name}"' for file in message.files]
        lines += [f"assistant calls {call.name}: {call.arguments}" for call in message.tool_calls]
    return "\n\n".join(lines)
