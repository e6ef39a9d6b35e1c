"""An adapter is one way in. This is what each is given, and what it gives the application."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agentfolder.api.agent import EndpointsSpec
from agentfolder.folder.definition import Definition
from agentfolder.server.attachments import MessageLimits
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.task_queue import TaskQueue

MAX_ID_LENGTH = 256
"""Of an id that a caller chooses."""
MAX_REASON_CHARACTERS = 2000
"""Of a person's reason for refusing a call."""
TOO_MANY_VALUES = "The request holds too many JSON values (A2A_MAX_REQUEST_BYTES)."
OPENAI_CONTEXT_PREFIX = "v1:"
"""Of the conversations that came over /v1. Their front end lists them, so the page does not."""


@dataclass(frozen=True)
class ApiSettings:
    """The settings of a process that takes requests."""

    tokens: tuple[str, ...] = field(repr=False)
    """Those of A2A_BEARER_TOKENS. A blank one keeps its place in the list."""
    token_generated: bool
    callers: CallerSettings
    rules: CallerRules
    public_url: str
    """Empty is the address that the server listens on."""
    ui: bool
    endpoints: EndpointsSpec
    max_request_bytes: int
    """Of a request, without its attachments."""
    max_attachment_bytes: int
    """Of the files of one message, together."""

    @property
    def message_limits(self) -> MessageLimits:
        return MessageLimits(self.max_request_bytes, self.max_attachment_bytes)

    @property
    def max_bytes_with_attachments(self) -> int:
        """Of a request that may carry files, which base64 makes a third longer."""
        return self.max_request_bytes + self.max_attachment_bytes * 4 // 3

    @property
    def max_values(self) -> int:
        """Of a request's JSON. It admits a list of digits that is as long as a request may be."""
        return max(self.max_request_bytes // 2, 1000)


class ServedAgent(NamedTuple):
    """The agent as the adapters see it."""

    definition: Definition
    settings: ApiSettings
    authenticator: Authenticator
    queue: TaskQueue
    url: str
    """Where callers reach it."""


class Adapter(NamedTuple):
    """The routes of one way in."""

    private: Sequence[Route]
    """They need a token, and find its Caller in the request's `auth`."""
    public: Sequence[Route] = ()
    unauthorized: Callable[[Request], Response] | None = None
    """The answer to a request without a valid token, if JSON-RPC's error is not its protocol's."""
