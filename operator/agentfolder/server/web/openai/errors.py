"""Errors in the shape of OpenAI's API, each with a status that clients retry only if they may."""

import logging
from collections.abc import Mapping

from starlette.responses import JSONResponse, Response

from agentfolder.server.conversation import encodable
from agentfolder.server.runs.errors import (
    AttachmentRefusedError,
    CallerRefusedError,
    OverLimitError,
)
from agentfolder.server.runs.events import ToolStarted
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import RunState
from agentfolder.typedefs import Json

_TYPES = {401: "authentication_error", 429: "rate_limit_error"}

log = logging.getLogger(__name__)


class CompletionError(Exception):
    """The reason that a request gets no completion. Its message is for the caller."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        *,
        may_retry: bool = False,
    ) -> None:
        super().__init__(encodable(message))
        self.status = status
        self.code = code
        self.param = param
        self.may_retry = may_retry

    def body(self) -> Json:
        usual = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, usual)
        return {
            "error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        }

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        advice = {"x-should-retry": "true" if self.may_retry else "false"}
        return JSONResponse(self.body(), self.status, {**advice, **(headers or {})})


def invalid(param: str | None, message: str) -> CompletionError:
    return CompletionError(400, "invalid_request", message, param)


def too_large(message: str) -> CompletionError:
    return CompletionError(413, "request_too_large", message, "messages")


def as_completion_error(problem: Exception) -> CompletionError:
    match problem:
        case CompletionError():
            return problem
        case OverLimitError():
            may_retry = not problem.cause.startswith("budget.")
            return CompletionError(429, problem.cause, str(problem), may_retry=may_retry)
        case AttachmentRefusedError():
            return CompletionError(400, "invalid_file", str(problem), "messages")
        case CallerRefusedError():
            return invalid(None, str(problem))
        case DatabaseError():
            log.warning("database unavailable", extra={"error": str(problem)})
            return CompletionError(503, problem.cause, problem.for_callers, may_retry=True)
    log.error("internal fault in a request", exc_info=problem)
    return CompletionError(500, "internal_error", "Internal error. The server's log has more.")


def error_of(run: RunRecord) -> CompletionError | None:
    """The error of a run that can be followed no further, unless it has a reply."""
    if run.row.state.is_active:
        message = "The server is stopping, and the run goes on. Send the same request again."
        return CompletionError(503, "unavailable", message, may_retry=True)
    if (end := run.end) is None or end.state is RunState.COMPLETED:
        return None
    code, message = end.error or end.state.value, end.message or f"The run was {end.state}."
    if code.startswith("budget."):
        return CompletionError(429, code, message)
    # Some clients ignore x-should-retry, and retry all but a few statuses. None retries a 400.
    is_safe_to_repeat = end.state is RunState.FAILED and not run.all(ToolStarted)
    return CompletionError(502 if is_safe_to_repeat else 400, code, message)
