"""Why a model call failed, in words that say what to do about it."""

import json
import re
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import httpx2

from agentfolder.server.outgoing import causes

Kind = Literal["rate_limit", "tool_unsupported", "context_overflow", "transient", "unknown"]

CONTEXT_OVERFLOW = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens", re.I
)
TOOL_UNSUPPORTED = re.compile(
    r"(not|n't) support (tool|function)|tool[ _]choice.{0,10} requires|support tool use"
    r"|(tools?|tool use|(tool|function) calling)\W* (is |are )?(not |un)supported",
    re.I,
)
ADVICE = {
    401: "Check the API key.",
    403: "Check that the API key may use this model.",
    404: "Check the base URL and the model's name.",
    **dict.fromkeys((301, 302, 303, 307, 308), "Redirects are not followed: correct the base URL."),
}
# A stream reports its errors after status 200, by these names.
STREAM_STATUS = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "api_error": 500,
    "server_error": 500,
    "overloaded_error": 529,
}


class ModelError(Exception):
    """Those that leave `Model.complete` are short and hold no secret."""

    def __init__(self, message: str, kind: Kind = "unknown", retry_after: float = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        return self.kind in ("rate_limit", "transient")


class RefusedError(ModelError):
    """The server found fault with the request itself."""


def status_error(response: httpx2.Response) -> ModelError:
    status = response.status_code
    try:
        detail = _detail(response.json())
    except (ValueError, RecursionError):
        detail = response.text
    parts = (f"The model answered HTTP {status}.", ADVICE.get(status), detail)
    error = RefusedError if status in (400, 422) else ModelError
    return error(" ".join(filter(None, parts)), _kind(status, detail), _retry_after(response))


def reported_error(error: Any) -> ModelError:
    """For an error object in the body of a successful response."""
    fields = error if isinstance(error, dict) else {}
    code, detail = fields.get("code"), _detail(error)
    status = code if isinstance(code, int) else STREAM_STATUS.get(str(fields.get("type")), 400)
    return ModelError(f"The model reported an error: {detail}", _kind(status, detail))


def connection_error(error: BaseException) -> ModelError:
    chain = list(causes(error))
    for cause in chain:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ModelError(
                f"The model's certificate is not trusted: {cause.verify_message}. "
                "Check the base URL, or add the certificate's authority to the CA bundle."
            )
    reason = next(filter(None, map(str, reversed(chain))), type(error).__name__)
    return ModelError(f"The connection to the model failed: {reason}", "transient")


def _detail(body: Any) -> str:
    for key in ("error", "message"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return body if isinstance(body, str) else json.dumps(body)


def _kind(status: int, detail: str) -> Kind:
    if status == 429:
        return "rate_limit"
    if status == 413 or CONTEXT_OVERFLOW.search(detail):
        return "context_overflow"
    if TOOL_UNSUPPORTED.search(detail):
        return "tool_unsupported"
    return "transient" if status == 408 or status >= 500 else "unknown"


def _retry_after(response: httpx2.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
