"""The history that a new run starts with."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from agentfolder.server.attachments import AttachedMessage
from agentfolder.server.conversation import Message, from_stored
from agentfolder.server.runs.events import Ended
from agentfolder.server.runs.reader import EventSelection, RunReader, read_in_turn
from agentfolder.server.store import conversations, retries
from agentfolder.server.store.database import Database
from agentfolder.server.store.records import Owner, RunRow, RunState
from agentfolder.server.web.openai.chat import Chat
from agentfolder.server.web.openai.files import earlier_message
from agentfolder.server.web.openai.waiting import reference_in, without_references

INSTRUCTIONS_HEADING = "The user's application adds this to the conversation:"
_MAX_EQUAL_CHATS = 20


async def history_of(
    database: Database, owner: Owner, chat: Chat
) -> Sequence[Message | AttachedMessage]:
    is_later_turn = len(chat.messages) > 2 and chat.messages[-2].role == "assistant"
    stored = await read_in_turn(database.transact, _as_stored, owner, chat) if is_later_turn else []
    return stored or _as_sent(chat)


def _as_stored(reader: RunReader, owner: Owner, chat: Chat) -> list[Message]:
    """The conversation as the last run left it, with the tool results that no client has.

    Empty if the chat was edited since, or if equal chats leave it open whose run that was.
    """
    rows = _runs_of_last_reply(reader.connection, owner, chat)
    if len(rows) == _MAX_EQUAL_CHATS:
        return []
    rows = [row for row in rows if row.state is RunState.COMPLETED]
    shown = "".join(chat.messages[-2].text.split())
    ended = reader.page(rows, lambda _: EventSelection.only(Ended))
    matching = [
        run.row
        for run in ended
        if run.end and run.end.answer and shown.endswith("".join(run.end.answer.split()))
    ]
    if len(matching) != 1 or len(ended) < len(rows):
        return []
    stored = conversations.read(reader.connection, owner, matching[0].context_id)
    reader.require(sum(map(len, stored.values())))
    return [from_stored(Message, text) for text in stored.values()]


def _runs_of_last_reply(connection: Connection, owner: Owner, chat: Chat) -> list[RunRow]:
    """The runs that the previous message has started, or else the one whose request it answered."""
    find = partial(retries.runs_in, connection, owner, limit=_MAX_EQUAL_CHATS)
    length, waited = len(chat.messages) - 2, None
    if started := find(chat.group(length)):
        return started
    while length > 2 and (reference := reference_in(chat.messages[length - 2].text)):
        if waited not in (None, reference.run_id):
            break  # An edited answer to that run has started the one that waited since.
        length, waited = length - 2, reference.run_id
    return [row for row in find(chat.group(length)) if row.id == waited] if waited else []


def _as_sent(chat: Chat) -> list[Message | AttachedMessage]:
    """The client's instructions become the user's words: they never replace the agent's own."""
    history: list[Message | AttachedMessage] = []
    if chat.instructions:
        text = f"{INSTRUCTIONS_HEADING}\n\n{chat.instructions}"
        history.append(Message(role="user", text=text))
    for message in chat.messages[:-1]:
        if message.role == "user":
            history.append(earlier_message(message))
        elif history and (text := without_references(message.text)):
            history.append(Message(role="assistant", text=text))
    return history
