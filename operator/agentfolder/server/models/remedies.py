"""What to change in a request that a model's server refused, or whose reply it cut off."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentfolder.server import history
from agentfolder.server.conversation import Part, Reply
from agentfolder.server.models import window
from agentfolder.server.models.adjustments import CACHE_MARKS, Adjustments, adjusted
from agentfolder.server.models.errors import ModelRefusedError
from agentfolder.server.models.providers.think_tags import TAGGED
from agentfolder.server.models.providers.transport import key_header_choices
from agentfolder.server.models.request import OUTPUT_LIMITS, ModelEndpoint, ModelRequest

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
    r"|type 'reasoning'|'reasoning' item|messages.{1,60}(reasoning|thinking)|not persisted",
    re.I,
)
_TOO_LONG = re.compile(r"(?=.*(token|input|prompt))(?=.*(exceed|too long|too large))", re.I | re.S)


class Attempt(NamedTuple):
    """One request, as the caller asked for it and as it went out."""

    endpoint: ModelEndpoint
    asked: ModelRequest
    known: Adjustments
    """What the call began with."""
    adjustments: Adjustments
    sent: ModelRequest


Remedy = Callable[[Attempt, ModelRefusedError], Adjustments | None]


def after_refusal(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    """What to try next, if the refusal suggests anything."""
    remedies: tuple[Remedy, ...]
    if refusal.kind == "context_overflow":
        remedies = (_fit_window,)
    elif refusal.retryable or refusal.spent_quota:
        remedies = (_lower_output_limit,)  # A gateway may give any status to its provider's words.
    else:
        remedies = (
            _move_key,
            _switch_to_responses,
            _rename_output_limit,
            _lower_output_limit,
            _leave_out_reasoning,
            _leave_out_cache_marks,
            _leave_out_setting,
            _shorten_on_suspicion,
            _return_to_chat,
        )
    return next(filter(None, (remedy(attempt, refusal) for remedy in remedies)), None)


def _move_key(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now, choices = attempt.adjustments, key_header_choices(attempt.endpoint)
    names_both = all(name in refusal.complaint.lower() for name in choices[0])
    later = choices[choices.index(now.key_headers) + 1 :]
    if later and (refusal.status == 401 or names_both):
        return now._replace(key_headers=later[0])
    return None


def _switch_to_responses(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now = attempt.adjustments
    is_untried = now.api == "openai" and not now.effort_off_for_tools
    wanted = is_untried and _WANTS_RESPONSES.search(refusal.complaint)
    return now._replace(api="openai-responses") if wanted else None


def _return_to_chat(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    """For a gateway that passes on the model's wish for the Responses API, and lacks that API."""
    if attempt.known.api == attempt.adjustments.api:
        return None
    return attempt.adjustments._replace(api="openai", effort_off_for_tools=True)


def _rename_output_limit(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now = attempt.adjustments
    if now.api != "openai" or now.refused & set(OUTPUT_LIMITS):
        return None
    blamed = {name for name in OUTPUT_LIMITS if name in refusal.sent and name in refusal.complaint}
    if blamed and _UNSUPPORTED.search(refusal.complaint):
        return now._replace(refused=now.refused | blamed)
    return None


def _fit_window(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now, stated = attempt.adjustments, window.stated_size(refusal.complaint)
    if stated is None:
        once = now._replace(one_off=now.one_off or refusal.retryable)
        return _lower_output_limit(attempt, refusal) or _guess_window(attempt, once)
    now = now._replace(context_window=min(stated, now.context_window or stated))
    if adjusted(attempt.asked, now) != attempt.sent:
        return now
    return _guess_window(attempt, now) or _leave_less_for_the_reply(attempt, now, stated)


def _shorten_on_suspicion(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    """Every server has its own words for a full window, and this tries those that we lack."""
    if refusal.status != 400 or not _TOO_LONG.match(refusal.complaint):
        return None
    return _less_history(attempt, attempt.adjustments._replace(one_off=True))


def _guess_window(attempt: Attempt, now: Adjustments) -> Adjustments | None:
    return next((each for each, sent in _guesses(attempt, now) if sent != attempt.sent), None)


def _less_history(attempt: Attempt, now: Adjustments) -> Adjustments | None:
    shorter = (each for each, sent in _guesses(attempt, now) if _is_cut(sent, attempt.sent))
    return next(shorter, None)


def _is_cut(request: ModelRequest, original: ModelRequest) -> bool:
    return history.tokens(request.messages) < history.tokens(original.messages)


def _guesses(attempt: Attempt, now: Adjustments) -> Iterator[tuple[Adjustments, ModelRequest]]:
    """Ever smaller windows, each with its request, until what cannot be cut is far too long."""
    for size in window.smaller_sizes(attempt.sent, now.guessed_window or now.context_window):
        guess = now._replace(guessed_window=size)
        request = adjusted(attempt.asked, guess)
        if window.input_tokens(request) > 2 * size:
            return
        yield guess, request


def _leave_less_for_the_reply(attempt: Attempt, now: Adjustments, size: int) -> Adjustments | None:
    half = (attempt.sent.max_output_tokens or 0) // 2
    if half < window.FEWEST_TOKENS or window.input_tokens(attempt.sent) >= size:
        return None
    return now._replace(most_output_tokens=half, one_off=True)


def _lower_output_limit(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now = attempt.adjustments
    lower = window.lower_output_limit(attempt.sent.max_output_tokens, refusal.complaint)
    if lower is None:
        return None
    # What an account can afford, or may use this minute, changes.
    may_pass = refusal.spent_quota or refusal.kind == "rate_limit"
    return now._replace(most_output_tokens=lower, one_off=now.one_off or may_pass)


def _leave_out_reasoning(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    now = attempt.adjustments
    if "thought_signature" in refusal.complaint and not now.signs_calls:
        return now._replace(signs_calls=True)
    has_reasoning = any(message.provider_data for message in attempt.sent.messages)
    if has_reasoning and not now.without_reasoning and _BAD_REASONING.search(refusal.complaint):
        return now._replace(without_reasoning=True, one_off=True)
    return None


def _leave_out_cache_marks(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    """For a server that still complains once the top-level field is left out."""
    now = attempt.adjustments
    is_next = "cache_control" in now.refused and CACHE_MARKS not in now.refused
    if is_next and "cache_control" in refusal.complaint:
        return now._replace(refused=now.refused | {CACHE_MARKS})
    return None


def _leave_out_setting(attempt: Attempt, refusal: ModelRefusedError) -> Adjustments | None:
    """The first that the complaint names: a later one is often what it recommends instead."""
    now = attempt.adjustments
    if refusal.status not in (400, 422) or refusal.kind != "unknown":
        return None
    mentions = {
        found.start(): name
        for name in set(refusal.sent) - _ESSENTIAL - now.refused
        if (found := _mention(name, refusal.complaint))
    }
    if not _UNSUPPORTED.search(refusal.complaint):  # It keeps conversations from being stored.
        mentions = {place: name for place, name in mentions.items() if name != "store"}
    if not mentions:
        return None
    one_off = now.one_off or bool(re.search(r"\b(messages|input)[.\[]\d", refusal.complaint))
    return now._replace(refused=now.refused | {mentions[min(mentions)]}, one_off=one_off)


def _mention(name: str, complaint: str) -> re.Match[str] | None:
    """Servers also write `top_p` as `topP` or `top-p`."""
    spellings = "|".join(
        each.replace("_", "[-_ ]?") for each in (name, _OTHER_NAMES.get(name, name))
    )
    return re.search(rf"\b({spellings})\b", complaint, re.I)


def after_reply(attempt: Attempt, reply: Reply) -> Adjustments | None:
    """What to try next, if the reply was cut off by the window or by a limit that nobody chose."""
    now, limit = attempt.adjustments, attempt.sent.max_output_tokens
    if window.was_filled(reply, limit):
        return None if now.one_off else _less_history(attempt, now._replace(one_off=True))
    if reply.stop != "max_tokens" or not limit:
        return None
    visible = history.tokens([reply.message.model_copy(update={"provider_data": None})])
    more = now._replace(reasons_at_length=True)
    reasoned = bool(_reasoning_in(reply)) or visible < limit // 2
    return more if reasoned and adjusted(attempt.asked, more) != attempt.sent else None


def learnt_from(attempt: Attempt, reply: Reply) -> Adjustments:
    """What the next call begins with, now that this attempt has succeeded."""
    now = attempt.adjustments
    if now.one_off:
        return attempt.known._replace(context_window=now.context_window)
    tagged = any(part.id == TAGGED for part in _reasoning_in(reply))
    return now._replace(guessed_window=_next_guess(attempt), starts_in_reasoning=tagged)


def _next_guess(attempt: Attempt) -> int | None:
    """A guess is kept only for want of a known size. It grows with use, in case it was too low."""
    now = attempt.adjustments
    if now.guessed_window is None or now.context_window:
        return None
    is_new = now.guessed_window != attempt.known.guessed_window
    if is_new and not _is_cut(attempt.sent, attempt.asked):
        return attempt.known.guessed_window
    grown = now.guessed_window * 21 // 20
    return grown if grown < window.LARGEST else None


def _reasoning_in(reply: Reply) -> list[Part]:
    data = reply.message.provider_data
    return [part for part in data.parts if part.kind == "reasoning"] if data else []
