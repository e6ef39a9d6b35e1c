"""Refusals in words for the person at the page, who knows nothing of tasks and contexts."""

import logging

from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from agentfolder.server.runs import errors
from agentfolder.server.store.database import DatabaseError, WritesRefusedError

log = logging.getLogger(__name__)


class PageRefusedError(errors.CallerRefusedError):
    """A refusal whose message is already in the page's words."""


EXPLAINED = (errors.CallerRefusedError, DatabaseError, ValidationError, ClientDisconnect)


def problem(status: int, text: str) -> Response:
    """The key `problem` tells the page that this server answered, and not a proxy before it."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JSONResponse({"problem": text}, status, headers)


def explain(error: Exception) -> Response:
    """The response for one of the `EXPLAINED` errors."""
    match error:
        case PageRefusedError() | errors.AttachmentRefusedError():
            return problem(409, str(error))
        case errors.MessageTooLargeError():
            return problem(413, "The message is too long.")
        case errors.RunNotFoundError():
            return problem(404, "This no longer exists, or is not yours to see.")
        case errors.OverLimitError():
            return problem(429, _limit(error.cause))
        case errors.CallerRefusedError():
            return problem(409, "The conversation has moved on meanwhile. Nothing was sent.")
        case WritesRefusedError():
            return problem(503, error.for_callers)
        case DatabaseError():
            log.warning("database unavailable", extra={"error": error})
            return problem(503, "The agent cannot reach its database.")
    return problem(400, "The agent did not understand the page. Reload it and try again.")


def _limit(cause: str) -> str:
    if cause == "MAX_QUEUED_RUNS":
        return "Too many of your messages are waiting. Try again once some are answered."
    who = "You have" if cause.endswith("PerCaller") else "The agent has"
    return f"{who} used up today's budget. It starts anew at 00:00 UTC."
