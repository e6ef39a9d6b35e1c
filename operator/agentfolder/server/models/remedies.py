"""What to change in a request that a model's server refused, or whose reply it cut off."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agentfolder.server import history
from agentfolder.server.conversation import Part, Reply
from agentfolder.server.models import window
from agentfolder.server.models.adjustments import CACHE_MARKS, Adjustments, adjusted
from agentfolder.server.models.errors import RefusedError
from agentfolder.server.models.request import OUTPUT_LIMITS, Endpoint, ModelRequest
from agentfolder.server.models.think_tags import TAGGED
from agentfolder.server.models.transport import key_header_choices

# Without one of these, a request would ask for something else.
_ESSENTIAL = {
    *("model", "messages", "input", "system", "instructions", "tools", "stream"),
    *("response_format", "text", "max_output_tokens", *OUTPUT_LIMITS),
}
_OTHER_NAMES = {"output_config": "effort", "stop_sequences": "stop"}
_UNSUPPORTED = re.compile(
    r"unsupported|unknown|unrecogni[sz]ed|unexpected|extra|not (supported|permitted|allowed)", re.I
)
_WANTS_RESPONSES = re.compile(r"/responses|responses (api|endpoint)", re.I)
_BAD_REASONING = re.compile(
    r"signature|thinking\W+(or \S+ )?block|encrypted.content|reasoning_(content|details)"
    r"|type 'reasoning'|'reasoning' item|messages.{1,60}reasoning",
    re.I,
)


class Attempt(NamedTuple):
    """One request, as the caller asked for it and as it went out."""

    endpoint: Endpoint
    asked: ModelRequest
    adjustments: Adjustments
    sent: ModelRequest


def after_refusal(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    """What to try next, if the refusal suggests anything."""
    if refusal.retryable or refusal.spent_quota:
        return None
    if refusal.kind == "context_overflow":
        return _fit_window(attempt, refusal)
    return next(filter(None, (remedy(attempt, refusal) for remedy in _REMEDIES)), None)


def _move_key(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    now, choices = attempt.adjustments, key_header_choices(attempt.endpoint)
    names_both = all(name in refusal.complaint.lower() for name in choices[0])
    later = choices[choices.index(now.key_headers) + 1 :]
    if later and (refusal.status == 401 or names_both):
        return now._replace(key_headers=later[0])
    return None


def _switch_api(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    now = attempt.adjustments
    if attempt.endpoint.api != "openai" or now.effort_off_for_tools:
        return None
    if now.api == "openai":
        wanted = _WANTS_RESPONSES.search(refusal.complaint)
        return now._replace(api="openai-responses") if wanted else None
    is_missing = refusal.status in (404, 405)
    return now._replace(api="openai", effort_off_for_tools=True) if is_missing else None


def _rename_output_limit(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    now = attempt.adjustments
    if now.api != "openai" or now.refused & set(OUTPUT_LIMITS):
        return None
    blamed = {name for name in OUTPUT_LIMITS if name in refusal.sent and name in refusal.complaint}
    if blamed and _UNSUPPORTED.search(refusal.complaint):
        return now._replace(refused=now.refused | blamed)
    return None


def _fit_window(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    stated = window.stated_size(refusal.complaint)
    if stated is None and (lower := _lower_output_limit(attempt, refusal)):
        return lower
    return _smaller_window(attempt, stated)


def _smaller_window(attempt: Attempt, stated: int | None) -> Adjustments | None:
    now = attempt.adjustments
    if stated:
        now = now._replace(context_window=min(stated, now.context_window or stated))
        if adjusted(attempt.asked, now) != attempt.sent:
            return now
    for size in window.smaller_sizes(attempt.sent, now.smaller_window or now.context_window):
        smaller = now._replace(smaller_window=size) if stated else now._replace(context_window=size)
        request = adjusted(attempt.asked, smaller)
        if window.input_tokens(request) > 2 * size:
            break  # What cannot be cut is too long by itself.
        if request != attempt.sent:
            return smaller
    return None


def _lower_output_limit(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    lower = window.lower_output_limit(attempt.sent.max_output_tokens, refusal.complaint)
    return attempt.adjustments._replace(most_output_tokens=lower) if lower else None


def _leave_out_reasoning(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    now = attempt.adjustments
    if "thought_signature" in refusal.complaint and not now.signs_calls:
        return now._replace(signs_calls=True)
    has_reasoning = any(message.provider_data for message in attempt.sent.messages)
    if has_reasoning and not now.without_reasoning and _BAD_REASONING.search(refusal.complaint):
        return now._replace(without_reasoning=True)
    return None


def _leave_out_setting(attempt: Attempt, refusal: RefusedError) -> Adjustments | None:
    """The first that the complaint names: a later one is often what it recommends instead."""
    now = attempt.adjustments
    if refusal.status not in (400, 422) or refusal.kind != "unknown":
        return None
    if "cache_control" in refusal.complaint and "cache_control" in now.refused:
        return (
            None
            if CACHE_MARKS in now.refused
            else now._replace(refused=now.refused | {CACHE_MARKS})
        )
    mentions = {
        found.start(): name
        for name in set(refusal.sent) - _ESSENTIAL - now.refused
        if (found := _mention(name, refusal.complaint))
    }
    return now._replace(refused=now.refused | {mentions[min(mentions)]}) if mentions else None


def _mention(name: str, complaint: str) -> re.Match[str] | None:
    """Servers also write `top_p` as `topP` or `top-p`."""
    spellings = "|".join(
        each.replace("_", "[-_ ]?") for each in (name, _OTHER_NAMES.get(name, name))
    )
    return re.search(rf"\b({spellings})\b", complaint, re.I)


_REMEDIES: tuple[Callable[[Attempt, RefusedError], Adjustments | None], ...] = (
    _move_key,
    _switch_api,
    _rename_output_limit,
    _lower_output_limit,
    _leave_out_reasoning,
    _leave_out_setting,
)


def after_reply(attempt: Attempt, reply: Reply) -> Adjustments | None:
    """What to try next, if the reply was cut off by the window or by a limit that nobody chose."""
    now, limit = attempt.adjustments, attempt.sent.max_output_tokens
    if window.was_filled(reply, limit):
        return _less_history(attempt, reply.usage.total)
    if reply.stop != "max_tokens" or not limit:
        return None
    visible = history.tokens([reply.message.model_copy(update={"provider_data": None})])
    more = now._replace(reasons_at_length=True)
    reasoned = bool(_reasoning_in(reply)) or visible < limit // 2
    return more if reasoned and adjusted(attempt.asked, more) != attempt.sent else None


def _less_history(attempt: Attempt, size: int) -> Adjustments | None:
    """The reply filled a window of this size, so only a shorter input gives it more room."""
    now = attempt.adjustments._replace(context_window=size or attempt.adjustments.context_window)
    for smaller in window.smaller_sizes(attempt.sent, now.smaller_window or now.context_window):
        remedy = now._replace(smaller_window=smaller)
        if adjusted(attempt.asked, remedy).messages != attempt.sent.messages:
            return remedy
    return None


def learnt_from(reply: Reply, adjustments: Adjustments) -> Adjustments:
    tagged = any(part.id == TAGGED for part in _reasoning_in(reply))
    return adjustments.lasting()._replace(starts_in_reasoning=tagged)


def _reasoning_in(reply: Reply) -> list[Part]:
    data = reply.message.provider_data
    return [part for part in data.parts if part.kind == "reasoning"] if data else []
