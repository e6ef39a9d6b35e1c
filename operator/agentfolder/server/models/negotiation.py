"""Rules that choose the next adjustments, after a refused request or a reply that was cut off."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentfolder.server import history
from agentfolder.server.conversation import Part, Reply
from agentfolder.server.models import refused_files, token_limits
from agentfolder.server.models.adjustments import CACHE_BREAKPOINTS, Adjustments, apply_adjustments
from agentfolder.server.models.errors import ModelRefusedError
from agentfolder.server.models.providers.think_tags import TAGGED_PART_ID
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


class RequestAttempt(NamedTuple):
    """One request, as the caller asked for it and as it went out."""

    endpoint: ModelEndpoint
    original: ModelRequest
    initial: Adjustments
    """The adjustments that the call began with."""
    adjustments: Adjustments
    sent: ModelRequest
    is_retry: bool


_Rule = Callable[[RequestAttempt, ModelRefusedError], Adjustments | None]


def after_refusal(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    """What to try next, if the refusal suggests anything."""
    rules: tuple[_Rule, ...]
    if refused_files.unsupported_kinds(attempt.sent, refusal):  # llama.cpp gives this status 500.
        rules = (_leave_out_kinds_of_files,)
    elif refusal.kind == "context_overflow":
        rules = (_leave_out_files, _fit_window) if refusal.status == 413 else (_fit_window,)
    elif refusal.retryable or refusal.spent_quota:
        # A gateway may give any status to its provider's words.
        rules = (_lower_output_limit, _leave_out_files)
    else:
        rules = (
            _try_next_key_headers,
            _switch_to_responses,
            _rename_output_limit,
            _lower_output_limit,
            _leave_out_reasoning,
            _leave_out_cache_breakpoints,
            _leave_out_setting,
            _leave_out_files,
            _shorten_if_it_seems_too_long,
            _return_to_chat_completions,
        )
    return next(filter(None, (rule(attempt, refusal) for rule in rules)), None)


def _try_next_key_headers(
    attempt: RequestAttempt, refusal: ModelRefusedError
) -> Adjustments | None:
    current, choices = attempt.adjustments, key_header_choices(attempt.endpoint)
    names_both = all(name in refusal.error_text.lower() for name in choices[0])
    later = choices[choices.index(current.key_headers) + 1 :]
    if later and (refusal.status == 401 or names_both):
        return current._replace(key_headers=later[0])
    return None


def _switch_to_responses(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    current = attempt.adjustments
    is_untried = current.api == "openai" and not current.effort_off_for_tools
    wanted = is_untried and _WANTS_RESPONSES.search(refusal.error_text)
    return current._replace(api="openai-responses") if wanted else None


def _return_to_chat_completions(
    attempt: RequestAttempt, refusal: ModelRefusedError
) -> Adjustments | None:
    """For a gateway that passes on the model's wish for the Responses API, and lacks that API."""
    if attempt.initial.api == attempt.adjustments.api:
        return None
    return attempt.adjustments._replace(api="openai", effort_off_for_tools=True)


def _rename_output_limit(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    current = attempt.adjustments
    if current.api != "openai" or current.refused & set(OUTPUT_LIMITS):
        return None
    blamed = {name for name in OUTPUT_LIMITS if name in refusal.sent and name in refusal.error_text}
    if blamed and _UNSUPPORTED.search(refusal.error_text):
        return current._replace(refused=current.refused | blamed)
    return None


def _fit_window(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    current, stated = attempt.adjustments, token_limits.stated_window(refusal.error_text)
    if stated is None:
        once = current._replace(one_off=current.one_off or refusal.retryable)
        return _lower_output_limit(attempt, refusal) or _guess_window(attempt, once)
    current = current._replace(context_window=min(stated, current.context_window or stated))
    if apply_adjustments(attempt.original, current) != attempt.sent:
        return current
    return _guess_window(attempt, current) or _leave_less_for_the_reply(attempt, current, stated)


def _shorten_if_it_seems_too_long(
    attempt: RequestAttempt, refusal: ModelRefusedError
) -> Adjustments | None:
    """Shortens the history, in case the error is an unknown wording of a full window."""
    if refusal.status != 400 or not _TOO_LONG.match(refusal.error_text):
        return None
    return _shorten_history(attempt, attempt.adjustments._replace(one_off=True))


def _guess_window(attempt: RequestAttempt, current: Adjustments) -> Adjustments | None:
    return next((each for each, sent in _guesses(attempt, current) if sent != attempt.sent), None)


def _shorten_history(attempt: RequestAttempt, current: Adjustments) -> Adjustments | None:
    shorter = (
        each for each, sent in _guesses(attempt, current) if _has_less_history(sent, attempt.sent)
    )
    return next(shorter, None)


def _has_less_history(request: ModelRequest, original: ModelRequest) -> bool:
    return history.tokens(request.messages) < history.tokens(original.messages)


def _guesses(
    attempt: RequestAttempt, current: Adjustments
) -> Iterator[tuple[Adjustments, ModelRequest]]:
    """Ever smaller windows, each with its request, until what cannot be cut is far too long."""
    window = current.guessed_window or current.context_window
    for size in token_limits.smaller_windows(attempt.sent, window):
        guess = current._replace(guessed_window=size)
        request = apply_adjustments(attempt.original, guess)
        if token_limits.input_tokens(request) > 2 * size:
            return
        yield guess, request


def _leave_less_for_the_reply(
    attempt: RequestAttempt, current: Adjustments, size: int
) -> Adjustments | None:
    half = (attempt.sent.max_output_tokens or 0) // 2
    if half < token_limits.MIN_TOKENS or token_limits.input_tokens(attempt.sent) >= size:
        return None
    return current._replace(output_token_cap=half, one_off=True)


def _lower_output_limit(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    current = attempt.adjustments
    lower = token_limits.lower_output_limit(attempt.sent.max_output_tokens, refusal.error_text)
    if lower is None:
        return None
    # What an account can afford, or may use this minute, changes.
    is_temporary = refusal.spent_quota or refusal.kind == "rate_limit"
    return current._replace(output_token_cap=lower, one_off=current.one_off or is_temporary)


def _leave_out_reasoning(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    current = attempt.adjustments
    if "thought_signature" in refusal.error_text and not current.needs_thought_signatures:
        return current._replace(needs_thought_signatures=True)
    has_reasoning = any(message.provider_data for message in attempt.sent.messages)
    if (
        has_reasoning
        and not current.without_reasoning
        and _BAD_REASONING.search(refusal.error_text)
    ):
        return current._replace(without_reasoning=True, one_off=True)
    return None


def _leave_out_kinds_of_files(
    attempt: RequestAttempt, refusal: ModelRefusedError
) -> Adjustments | None:
    current = attempt.adjustments
    kinds = current.refused_kinds | refused_files.unsupported_kinds(attempt.sent, refusal)
    without = current._replace(refused_kinds=kinds)
    return without if apply_adjustments(attempt.original, without) != attempt.sent else None


def _leave_out_files(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    """Tries without some files, in case one is faulty or the error is an unknown wording."""
    current = attempt.adjustments
    is_lasting = refusal.status in (400, 404, 413, 415, 422, 501) and not refusal.spent_quota
    if not (is_lasting or (refusal.status == 500 and attempt.is_retry)):
        return None
    if ids := next(filter(None, refused_files.suspects(attempt.sent)), None):
        return current._replace(refused_file_ids=current.refused_file_ids | ids, one_off=True)
    return None


def _leave_out_cache_breakpoints(
    attempt: RequestAttempt, refusal: ModelRefusedError
) -> Adjustments | None:
    """For a server that still refuses `cache_control` once the top-level field is left out."""
    current = attempt.adjustments
    is_next = "cache_control" in current.refused and CACHE_BREAKPOINTS not in current.refused
    if is_next and "cache_control" in refusal.error_text:
        return current._replace(refused=current.refused | {CACHE_BREAKPOINTS})
    return None


def _leave_out_setting(attempt: RequestAttempt, refusal: ModelRefusedError) -> Adjustments | None:
    """Leaves out the first setting that the error names. A later one is often its advice."""
    current = attempt.adjustments
    if refusal.status not in (400, 422) or refusal.kind != "unknown":
        return None
    mentions = {
        found.start(): name
        for name in set(refusal.sent) - _ESSENTIAL - current.refused
        if (found := _find_field(name, refusal.error_text))
    }
    if not _UNSUPPORTED.search(refusal.error_text):  # It keeps conversations from being stored.
        mentions = {place: name for place, name in mentions.items() if name != "store"}
    if not mentions:
        return None
    one_off = current.one_off or bool(re.search(r"\b(messages|input)[.\[]\d", refusal.error_text))
    return current._replace(refused=current.refused | {mentions[min(mentions)]}, one_off=one_off)


def _find_field(name: str, error_text: str) -> re.Match[str] | None:
    """Where an error names a field. Servers also write `top_p` as `topP` or `top-p`."""
    spellings = "|".join(
        each.replace("_", "[-_ ]?") for each in (name, _OTHER_NAMES.get(name, name))
    )
    return re.search(rf"\b({spellings})\b", error_text, re.I)


def after_reply(attempt: RequestAttempt, reply: Reply) -> Adjustments | None:
    """What to try next, if the reply was cut off by the window or by a limit that nobody chose."""
    current, limit = attempt.adjustments, attempt.sent.max_output_tokens
    if token_limits.filled_window(reply, limit):
        return (
            None if current.one_off else _shorten_history(attempt, current._replace(one_off=True))
        )
    if reply.stop != "max_tokens" or not limit:
        return None
    visible = history.tokens([reply.message.model_copy(update={"provider_data": None})])
    more = current._replace(needs_reasoning_tokens=True)
    reasoned = bool(_reasoning_in(reply)) or visible < limit // 2
    return more if reasoned and apply_adjustments(attempt.original, more) != attempt.sent else None


def adjustments_to_keep(attempt: RequestAttempt, reply: Reply) -> Adjustments:
    """What the next call begins with, now that this attempt has succeeded."""
    current = attempt.adjustments
    if current.one_off:
        return attempt.initial._replace(context_window=current.context_window)
    tagged = any(part.id == TAGGED_PART_ID for part in _reasoning_in(reply))
    taken = set(map(refused_files.kind_of, refused_files.binary_files(attempt.sent)))
    return current._replace(
        guessed_window=_next_guess(attempt),
        starts_in_reasoning=tagged,
        refused_kinds=current.refused_kinds - taken,
    )


def _next_guess(attempt: RequestAttempt) -> int | None:
    """The guessed window for the next call.

    A guess is kept only for want of a known size. It grows with use, in case it was too low.
    """
    current = attempt.adjustments
    if current.guessed_window is None or current.context_window:
        return None
    is_new = current.guessed_window != attempt.initial.guessed_window
    if is_new and not _has_less_history(attempt.sent, attempt.original):
        return attempt.initial.guessed_window
    grown = current.guessed_window * 21 // 20
    return grown if grown < token_limits.LARGEST_WINDOW else None


def unshortened(attempt: RequestAttempt) -> ModelRequest:
    """The request as it would have gone to a model with an endless window."""
    endless = attempt.adjustments._replace(context_window=None, guessed_window=None)
    return apply_adjustments(attempt.original, endless)


def _reasoning_in(reply: Reply) -> list[Part]:
    data = reply.message.provider_data
    return [part for part in data.parts if part.kind == "reasoning"] if data else []
