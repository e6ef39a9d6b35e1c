"""A request for a completion, as the chat that it holds."""

import hashlib
import json
from dataclasses import dataclass

from starlette.datastructures import Headers

from agentfolder.server.web.adapter import MAX_ID_LENGTH, OPENAI_CONTEXT_PREFIX
from agentfolder.server.web.openai.body import ChatMessage, CompletionBody, ContentPart
from agentfolder.server.web.openai.errors import invalid

# A front end's users share its token. These tell their chats apart, if it sends them.
_SENDER_HEADERS = ("x-openwebui-user-id", "x-openwebui-chat-id")


@dataclass(frozen=True)
class Chat:
    """The messages of a request, and what its headers say about it."""

    instructions: str
    """The text of its system and developer messages."""
    messages: list[ChatMessage]
    """The user's and the assistant's. The last is the user's."""
    model_only: bool
    sender: tuple[str | None, ...]
    traceparent: str

    @property
    def last(self) -> ChatMessage:
        return self.messages[-1]

    def group(self, length: int | None = None) -> str:
        """What the context ids of all runs of equal chats start with, now or at an earlier length.

        White space around a message does not count, since front ends trim it.
        """
        digest = hashlib.sha256(
            json.dumps([self.instructions, self.model_only, self.sender]).encode()
        )
        for message in self.messages[:length]:
            files = [part.model_dump() for part in message.file_parts]
            digest.update(json.dumps([message.role, message.text.strip(), files]).encode())
        return OPENAI_CONTEXT_PREFIX + digest.hexdigest()[:32]


def read_chat(body: CompletionBody, headers: Headers, *, model_only: bool) -> Chat:
    """Raises CompletionError."""
    system = [each for each in body.messages if each.role in ("system", "developer")]
    others = [each for each in body.messages if each.role not in ("system", "developer")]
    instructions = "\n\n".join(each.text for each in system).strip()
    if model_only and not others:
        prompt = ContentPart(type="text", text=instructions)
        others, instructions = [ChatMessage(role="user", content=[prompt])], ""
    # Some front ends send the empty message that the reply is to fill.
    others = [each for each in others if each.role != "assistant" or not _is_empty(each)]
    if not others or others[-1].role != "user":
        raise invalid("messages", "The last message must be the user's.")
    if _is_empty(others[-1]):
        raise invalid("messages", "The last message is empty.")
    return Chat(
        instructions,
        [each for each in others if each.role in ("user", "assistant") and not _is_empty(each)],
        model_only,
        sender=(body.user, body.safety_identifier, *map(headers.get, _SENDER_HEADERS)),
        traceparent=headers.get("traceparent", "")[:MAX_ID_LENGTH],
    )


def _is_empty(message: ChatMessage) -> bool:
    return not (message.text.strip() or message.file_parts)


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
