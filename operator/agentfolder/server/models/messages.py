"""Conversion between our stored messages and pydantic-ai's."""

import itertools
import json
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_ai import messages as ai

from agentfolder.server.conversation import (
    PROVIDER_DATA_VERSION,
    TEXT,
    Message,
    Part,
    ProviderData,
    Reply,
    TokenUsage,
    ToolCall,
)
from agentfolder.server.models.adjustments import Adjustments
from agentfolder.server.models.providers.think_tags import TAGGED_PART_ID, split_reasoning
from agentfolder.server.models.request import ModelRequest
from agentfolder.typedefs import Json

# The providers' words for a reply that is whole, and for one that reached the output limit.
_FINISHED = "stop end_turn completed tool_use tool_calls function_call stop_sequence eos eos_token"
_STOPS = {
    **dict.fromkeys(_FINISHED.split(), "end_turn"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "max_tokens"),
}
# The details of a response that the provider wants back in later requests.
_RETURNED_DETAILS = ("reasoning_details", "input_transformations")
# Google's documented stand-in, for a call that another model or release wrote.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def to_messages(
    request: ModelRequest, adjustments: Adjustments, provider: str
) -> list[ai.ModelMessage]:
    is_anthropic = adjustments.api == "anthropic"
    history = [
        m for m in request.messages if m.role == "tool" or m.text.strip() or m.tool_calls or m.files
    ]
    names = {call.id: call.name for message in history for call in message.tool_calls}
    converted: list[ai.ModelMessage] = []
    if request.system.strip():
        converted.append(ai.ModelRequest([ai.SystemPromptPart(request.system)]))
    for by_model, group in itertools.groupby(history, lambda m: m.role == "assistant"):
        if by_model:
            converted += (_response(m, request.model, adjustments, provider) for m in group)
        else:
            results_first = sorted(group, key=lambda message: message.role != "tool")
            parts = [_input(m, request, names, is_anthropic) for m in results_first]
            converted.append(ai.ModelRequest(parts))
    return converted


def _content(
    message: Message, request: ModelRequest, is_anthropic: bool
) -> str | list[ai.UserContent]:
    """A message's files, each under its name, and then its text, as providers advise."""
    # Other servers of Anthropic's API, such as llama.cpp, skip a PDF without a word.
    may_skip_pdfs = is_anthropic and "claude" not in request.model.lower()
    pieces: list[ai.UserContent] = []
    for file in message.files:
        content, name = request.files[file.id], json.dumps(file.name, ensure_ascii=False)
        if file.media_type == TEXT or (may_skip_pdfs and content.pdf_text):
            text = content.pdf_text or content.data.decode()
            pieces.append(f"<file name={name}>\n{text}\n</file>")
        if file.media_type != TEXT:
            binary = ai.BinaryContent(
                content.data, media_type=file.media_type, identifier=file.id[:8]
            )
            pieces += [f"The file {name}:", binary]
    pieces += [message.text] if message.text.strip() or not pieces else []
    texts = [piece for piece in pieces if isinstance(piece, str)]
    # Some servers of text-only models take no list, even of texts.
    return "\n\n".join(texts) if len(texts) == len(pieces) else pieces


def _input(
    message: Message, request: ModelRequest, names: dict[str, str], is_anthropic: bool
) -> ai.ModelRequestPart:
    content = _content(message, request, is_anthropic)
    if message.role == "user":
        return ai.UserPromptPart(content)
    name = names.get(message.call_id, "")
    if not is_anthropic:  # The other APIs have no mark for a failure, so the text stands alone.
        return ai.ToolReturnPart(name, content, message.call_id)
    blank = "The tool failed." if message.is_error else "The tool gave no output."
    return ai.ToolReturnPart(
        name,
        content if message.text.strip() or message.files else blank,
        _anthropic_id(message.call_id),
        # A result that is marked as a failure may hold only text.
        outcome="failed" if message.is_error and isinstance(content, str) else "success",
    )


def _anthropic_id(call_id: str) -> str:
    """A call's id as Anthropic accepts it. Another provider may have written a freer one."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)


def _response(
    message: Message, model: str, adjustments: Adjustments, provider: str
) -> ai.ModelResponse:
    data = message.provider_data
    is_own = data and data.api == adjustments.api and data.model in ("", model)
    # Chat Completions servers want reasoning back only beside the calls that it led to.
    is_wanted = message.tool_calls or adjustments.api != "openai"
    if not (is_own and is_wanted) or adjustments.without_reasoning:
        data = None
    parts = _parts(message, data.parts if data else (), adjustments, provider)
    details = data.details if data else None
    return ai.ModelResponse(list(parts), provider_name=provider, provider_details=details)


def _parts(
    message: Message, layout: Sequence[Part], adjustments: Adjustments, provider: str
) -> Iterator[ai.ModelResponsePart]:
    text, calls = message.text, iter(message.tool_calls)
    rest = [Part(kind="text", characters=len(text)), *[Part(kind="call")] * len(message.tool_calls)]
    for part in (*layout, *rest):
        own: Json = {"id": part.id, "provider_name": provider, "provider_details": part.details}
        if part.kind == "reasoning":
            yield ai.ThinkingPart(part.reasoning, signature=part.signature, **own)
        elif part.kind == "text":
            piece, text = text[: part.characters], text[part.characters :]
            if piece.strip():
                yield ai.TextPart(piece, **own)
        elif call := next(calls, None):
            if adjustments.needs_thought_signatures and not part.details:
                own["provider_details"] = _UNSIGNED
            call_id = _anthropic_id(call.id) if adjustments.api == "anthropic" else call.id
            yield ai.ToolCallPart(call.name, _replayed_arguments(call), call_id, **own)


def _replayed_arguments(call: ToolCall) -> Json:
    """A call's arguments, or none if they are malformed.

    Servers refuse a history with malformed arguments, even though their model wrote them.
    """
    try:
        return call.parsed_arguments()
    except ValueError:
        return {}


def to_reply(response: ai.ModelResponse, api: str, model: str) -> Reply:
    parts = list(_with_tagged_reasoning(response.parts) if api == "openai" else response.parts)
    noted = response.provider_details or {}
    details = {key: noted[key] for key in _RETURNED_DETAILS if noted.get(key)}
    layout = tuple(filter(None, map(_part, parts)))
    data = ProviderData(
        version=PROVIDER_DATA_VERSION, api=api, model=model, parts=layout, details=details or None
    )
    is_plain = not details and not any(p.kind == "reasoning" or p.id or p.details for p in layout)
    message = Message(
        role="assistant",
        text="".join(part.content for part in parts if isinstance(part, ai.TextPart))
        or noted.get("refusal", ""),
        tool_calls=_calls(part for part in parts if isinstance(part, ai.ToolCallPart)),
        provider_data=None if is_plain else data,
    )
    reason = str(noted.get("finish_reason") or "stop")
    stop = _STOPS.get(reason.lower(), reason)
    if stop == "end_turn" and message.tool_calls:
        stop = "tool_use"
    return Reply(
        message=message, stop=stop, usage=_usage(response), model=response.model_name or ""
    )


def _with_tagged_reasoning(parts: Sequence[ai.ModelResponsePart]) -> Sequence[ai.ModelResponsePart]:
    match parts:
        case [ai.TextPart(content=text), *rest]:
            reasoning, answer = split_reasoning(text)
            if reasoning is not None:
                return [ai.ThinkingPart(reasoning, id=TAGGED_PART_ID), ai.TextPart(answer), *rest]
        case [ai.ThinkingPart() as thought, ai.TextPart(content=text), *rest]:
            return [thought, ai.TextPart(text.lstrip("\n")), *rest]
    return parts


def _part(part: ai.ModelResponsePart) -> Part | None:
    if not isinstance(part, ai.ThinkingPart | ai.TextPart | ai.ToolCallPart):
        return None
    own: dict[str, Any] = {"id": part.id, "details": part.provider_details}
    if isinstance(part, ai.ThinkingPart):
        return Part(kind="reasoning", reasoning=part.content, signature=part.signature, **own)
    if isinstance(part, ai.TextPart):
        return Part(kind="text", characters=len(part.content), **own)
    return Part(kind="call", **own)


def _calls(parts: Iterable[ai.ToolCallPart]) -> tuple[ToolCall, ...]:
    """The calls, with unique ids to match results by. Some servers omit ids or repeat them."""
    calls: dict[str, ToolCall] = {}
    for part in parts:
        is_usable = part.tool_call_id and part.tool_call_id not in calls
        call_id = part.tool_call_id if is_usable else f"call_{uuid.uuid4().hex[:24]}"
        written = part.args if isinstance(part.args, str) else json.dumps(part.args or {})
        calls[call_id] = ToolCall(
            id=call_id, name=part.tool_name, arguments=written.strip() or "{}"
        )
    return tuple(calls.values())


def _usage(response: ai.ModelResponse) -> TokenUsage:
    used = response.usage
    return TokenUsage(
        input=max(0, used.input_tokens - used.cache_write_tokens - used.cache_read_tokens),
        output=used.output_tokens,
        cache_write=used.cache_write_tokens,
        cache_read=used.cache_read_tokens,
    )
