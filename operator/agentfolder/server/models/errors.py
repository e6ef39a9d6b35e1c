"""The errors of model calls: their kinds, whether to retry, and what the user can do."""

import json
import re
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import httpx2

from agentfolder.server.conversation import json_or_text
from agentfolder.server.outbound_http import causes

ErrorKind = Literal["rate_limit", "tool_unsupported", "context_overflow", "transient", "unknown"]

UNREADABLE = "The model's response is not valid for its API. Check the base URL and the API type."
CONTEXT_OVERFLOW = re.compile(
    r"context.(length|window|size|limit)|max(imum)?.(model|prompt).len|token limit(:| exceeded)"
    r"|(prompt|input) is too long|prompt (exceeds|token count)|request too large"
    r"|input token(s| count).{0,20} exceed|input length (should|.{0,30}exceeds)|`inputs` tokens"
    r"|too many (input )?tokens(?!, please wait| per )|more than max tokens"
    r"|reduce the length of the messages|max_tokens must be at least 1, got -",
    re.I,
)
TOOL_UNSUPPORTED = re.compile(
    r"(not|n't) support (tool|function)|tool[ _]choice.{0,10} requires|support tool use"
    r"|(tools?|tool use|(tool|function) calling)\W* (is |are )?(not |un)supported",
    re.I,
)
# Not "exceeded your current quota" or "billing": Gemini says both of a limit for each minute.
SPENT_QUOTA = re.compile(
    r"insufficient.(quota|credit|balance|fund)|credit.balance|credits are depleted"
    r"|billing.(error|hard.limit)|spend(ing)?.(limit|cap)|budget.(has been )?exceeded"
    r"|exceeded_current_quota|usage.limits?.(reach|exceed)|reached your .{0,30}usage limit"
    r"|per.?day(?!.*try again in)",
    re.I,
)
# For the providers and gateways that answer 400 where others answer 401 or 404.
UNKNOWN_KEY_OR_MODEL = re.compile(
    r"api.?key.(is )?(not valid|invalid|expired)|(invalid|incorrect).api.?key|authentication.error"
    r"|invalid model|model.not.found|not a valid model",
    re.I,
)
# OpenRouter answers 403 to one message that its moderation flags.
FLAGGED_INPUT = re.compile(r"requires moderation|input was flagged", re.I)
ADVICE = {
    401: "Check the API key.",
    403: "Check that the API key may use this model.",
    404: "Check the base URL and the model's name.",
    **dict.fromkeys((301, 302, 303, 307, 308), "Redirects are not followed: correct the base URL."),
}
# A stream reports its errors after status 200, by name. These do not pass with time.
PERMANENT = re.compile(
    r"invalid|authentication|permission|not_found|too_large|content_|bad_?req", re.I
)
RATE_LIMIT = re.compile(r"rate.?limit|too_many_requests|resource_exhausted|throttl", re.I)


@dataclass(eq=False)
class ModelError(Exception):
    """A failed call. Those that leave `ModelClient.complete` are short and hold no secret."""

    message: str
    kind: ErrorKind = "unknown"
    retryable: bool = False
    retry_after: float = 0
    answered: bool = True
    """False if the address could not be reached, or did not answer in time."""
    spent_quota: bool = False
    denied: bool = False
    """The key, the account or the model's name is refused, so any other request would fail too."""

    def __str__(self) -> str:
        return self.message


@dataclass(eq=False)
class ModelRefusedError(ModelError):
    """An error that the server answered with, from which an adjusted request may follow."""

    status: int = 400
    error_text: str = ""
    """The server's own words, and the parameter that it blames."""
    sent: tuple[str, ...] = ()
    """The request's top-level fields."""


def status_error(response: httpx2.Response) -> ModelError:
    status = response.status_code
    intro = " ".join(filter(None, (f"The model answered HTTP {status}.", ADVICE.get(status))))
    error = _refusal(intro, status, json_or_text(response.text), response.request)
    error.retry_after = _retry_after(response.headers) or error.retry_after
    if (should_retry := response.headers.get("x-should-retry")) in ("true", "false"):
        error.retryable = should_retry == "true" and not error.spent_quota
    return error


def reported_error(body: Any, request: httpx2.Request) -> ModelError:
    """The error that is reported in the body of a successful response."""
    fields = body if isinstance(body, dict) else {}
    names = " ".join(str(fields.get(key)) for key in ("code", "type", "status"))
    if number := re.search(r"\b[45]\d\d\b", names):
        status = int(number[0])
    elif RATE_LIMIT.search(names):
        status = 429
    else:
        is_permanent = (
            PERMANENT.search(names) or _kind(400, f"{names} {_server_message(body)}") != "unknown"
        )
        status = 400 if is_permanent else 500
    return _refusal("The model reported an error:", status, body, request)


def connection_error(error: BaseException) -> ModelError:
    chain = list(causes(error))
    for cause in chain:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ModelError(
                f"The model's certificate is not trusted: {cause.verify_message}. "
                "Check the base URL, or add the certificate's authority to the CA bundle.",
                answered=False,
            )
    reason = next(filter(None, map(str, reversed(chain))), type(error).__name__)
    message = f"The connection to the model failed: {reason}"
    return ModelError(message, "transient", retryable=True, answered=False)


def _refusal(intro: str, status: int, body: Any, request: httpx2.Request) -> ModelRefusedError:
    message, as_json = _server_message(body), json.dumps(body)
    labels = " ".join(re.findall(r'"(?:code|param|type|quotaId)": "([^"]*)"', as_json))
    error_text = f"{message} {labels}"
    kind = _kind(status, error_text)
    spent = status == 402 or bool(SPENT_QUOTA.search(error_text))
    advice = "The account's quota or credit is spent." if spent else ""
    # A local server shares its window between requests, and calls a full one its own fault.
    is_busy = kind == "context_overflow" and status >= 500
    delay = re.search(r'"retryDelay": "(\d+(\.\d+)?)s"', as_json)
    return ModelRefusedError(
        " ".join(filter(None, (intro, advice, message))),
        kind,
        retryable=(kind in ("rate_limit", "transient") or is_busy) and not spent,
        retry_after=float(delay[1]) if delay else 0,
        spent_quota=spent,
        denied=spent or (kind == "unknown" and _refuses_key_or_model(status, error_text)),
        status=status,
        error_text=error_text,
        sent=tuple(json.loads(request.content)),
    )


def _refuses_key_or_model(status: int, error_text: str) -> bool:
    if FLAGGED_INPUT.search(error_text):
        return False
    return status in (401, 403, 404) or bool(UNKNOWN_KEY_OR_MODEL.search(error_text))


def _server_message(body: Any) -> str:
    """The text in an error's body.

    Gemini wraps its error in a list, and OpenRouter hides its provider's under `metadata`.
    """
    match body:
        case str():
            return body
        case [dict() as only]:
            return _server_message(only)
        case {"error": dict() as error}:
            return _server_message(error)
        case {"message": str(message), "metadata": {"raw": raw}} if raw:
            inner = json_or_text(raw) if isinstance(raw, str) else raw
            return f"{message}: {_server_message(inner)}"
        case {"message": text} | {"error": text} | {"detail": text} if text:
            return _server_message(text)
    return json.dumps(body)


def _kind(status: int, error_text: str) -> ErrorKind:
    # OpenAI answers 429 to one request above the limit for a minute, which no wait helps.
    if status == 429 and "request too large" not in error_text.lower():
        return "rate_limit"
    if status == 413 or CONTEXT_OVERFLOW.search(error_text):
        return "context_overflow"
    if TOOL_UNSUPPORTED.search(error_text):
        return "tool_unsupported"
    return "transient" if status in (408, 409) or (status >= 500 and status != 501) else "unknown"


def _retry_after(headers: httpx2.Headers) -> float:
    with suppress(ValueError):
        return max(0, float(headers.get("retry-after-ms", "")) / 1000)
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
