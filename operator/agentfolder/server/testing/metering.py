"""A model client that counts its calls, and remembers an outage that a subagent would hide."""

from dataclasses import dataclass, field

from agentfolder.server.conversation import Reply
from agentfolder.server.models import ModelClient, ModelError, ModelRequest
from agentfolder.server.models.client import OnFailure, OnReply, OnText


def is_overflow(problem: ModelError) -> bool:
    """Whether the text was too long. That is no outage, since no later attempt would mend it."""
    return problem.kind == "context_overflow" and not problem.retryable


@dataclass
class ModelMeter:
    calls: int = 0
    """Those that were answered."""
    tokens: int = 0
    failure: ModelError | None = None

    def count(self, reply: Reply) -> None:
        self.calls += 1
        self.tokens += reply.usage.total


@dataclass(frozen=True)
class MeteredModel(ModelClient):
    meter: ModelMeter = field(default_factory=ModelMeter)

    async def complete(
        self,
        request: ModelRequest,
        on_text: OnText | None = None,
        on_first_failure: OnFailure | None = None,
        on_discarded: OnReply = lambda _: None,
    ) -> Reply:
        def discarded(reply: Reply) -> None:
            self.meter.count(reply)
            on_discarded(reply)

        try:
            reply = await super().complete(request, on_text, on_first_failure, discarded)
        except ModelError as problem:
            if not is_overflow(problem):
                self.meter.failure = problem
            raise
        self.meter.count(reply)
        return reply
