"""Normalizers of responses, for what servers that imitate an API leave out or get wrong."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from agentfolder.server.models.providers.backlog import TextPiece
from agentfolder.typedefs import Json


class ResponseNormalizer(ABC):
    """A normalizer of one response's events, which runs before the SDK reads them."""

    complete = False
    """The model has finished its reply."""
    ended = False
    """The stream has nothing more to say."""
    parts = 0
    """How many tool calls and other blocks the reply has so far."""

    @abstractmethod
    def events_of(self, body: Json) -> Iterator[Json]:
        """A response that was not streamed, as the events of one that was."""

    @abstractmethod
    def normalize(self, event: Json) -> None: ...

    @abstractmethod
    def added_by(self, event: Json) -> object:
        """The part of a normalized event that joins the reply."""

    @abstractmethod
    def piece_of(self, event: Json) -> TextPiece | None:
        """For a normalized event that is only a piece of text or reasoning."""

    def missing_before(self, event: Json) -> Iterable[Json]:
        """The events that a stream should have sent before this one."""
        return ()

    def end(self) -> None:
        self.ended = True


def normalizer_for(path: str) -> ResponseNormalizer:
    if path.endswith("/messages"):
        return _Messages()
    return _Responses() if path.endswith("/responses") else _ChatCompletions()


class _ChatCompletions(ResponseNormalizer):
    def __init__(self) -> None:
        self._began = False
        self._calls: list[Json] = []
        self._position_by_index: dict[int | None, int] = {}

    def events_of(self, body: Json) -> Iterator[Json]:
        yield body
        self.end()

    def normalize(self, event: Json) -> None:
        if usage := event.get("usage"):
            for name in ("prompt_tokens", "completion_tokens"):
                usage[name] = usage.get(name) or 0
            # Gemini counts its reasoning only in the total.
            written = (usage.get("total_tokens") or 0) - usage["prompt_tokens"]
            usage["completion_tokens"] = max(usage["completion_tokens"], written)
        for choice in (event.get("choices") or [])[:1]:
            delta = choice["delta"] = choice.get("delta") or choice.pop("message", None) or {}
            self._began |= bool(delta)
            self.complete |= bool(choice.get("finish_reason"))
            if refusal := delta.pop("refusal", None):  # The model's words, so they are its answer.
                delta["content"] = delta.get("content") or refusal
            for call in delta.get("tool_calls") or ():
                self._normalize_call(call)

    def added_by(self, event: Json) -> object:
        return [choice["delta"] for choice in (event.get("choices") or [])[:1]]

    def piece_of(self, event: Json) -> TextPiece | None:
        choices = event.get("choices") or []
        if len(choices) != 1 or choices[0].get("finish_reason") or event.get("usage"):
            return None
        delta = choices[0]["delta"]
        match [(key, value) for key, value in delta.items() if value and key != "role"]:
            case [("content" | "reasoning" | "reasoning_content" as key, str())]:
                return TextPiece(delta, key)
        return None

    def end(self) -> None:
        self.ended = True
        self.complete |= self._began

    def _normalize_call(self, call: Json) -> None:
        """Numbers a piece of a tool call.

        Some servers give every call the same index, or none: a name then marks the next call.
        """
        function = call["function"] = call.get("function") or {}
        index, call_id, name = call.get("index"), call.get("id"), function.get("name")
        position = self._position_by_index.get(index)
        known = {} if position is None else self._calls[position]
        has_new_id = call_id != known.get("id") if call_id else index is None
        if position is None or (name and known["name"] and has_new_id):
            position = self._position_by_index[index] = len(self._calls)
            self._calls.append(known := {"id": call_id, "name": None})
            self.parts += 1
        # pydantic-ai would join a name that is repeated in each piece.
        function["name"] = None if known["name"] else name
        known["name"] = known["name"] or name
        call["index"] = position
        if isinstance(function.get("arguments"), dict):
            function["arguments"] = json.dumps(function["arguments"])


class _Messages(ResponseNormalizer):
    def events_of(self, body: Json) -> Iterator[Json]:
        yield {"type": "message_start", "message": body | {"content": []}}
        for index, block in enumerate(body["content"]):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": body.get("stop_reason") or "end_turn"}
        yield {"type": "message_delta", "delta": delta, "usage": body.get("usage")}

    def normalize(self, event: Json) -> None:
        match event["type"]:
            case "message_start":
                usage = event["message"].get("usage") or {}
                event["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0} | usage
            case "content_block_start":
                self.parts += 1
            case "message_delta":
                event["usage"] = event.get("usage") or {}
                self.complete |= bool(event["delta"].get("stop_reason"))
            case "message_stop":
                self.complete = self.ended = True

    def added_by(self, event: Json) -> object:
        return event.get("delta") or event.get("content_block")

    def piece_of(self, event: Json) -> TextPiece | None:
        match event.get("delta"):
            case {"type": "text_delta", "text": str()}:
                return TextPiece(event["delta"], "text", event.get("index"))
            case {"type": "thinking_delta", "thinking": str()}:
                return TextPiece(event["delta"], "thinking", event.get("index"))
        return None


class _Responses(ResponseNormalizer):
    _has_output = False

    def events_of(self, body: Json) -> Iterator[Json]:
        yield {"type": "response.created", "response": body | {"output": []}}
        yield from _output_events(body["output"])
        yield {"type": f"response.{body.get('status') or 'completed'}", "response": body}

    def missing_before(self, event: Json) -> Iterable[Json]:
        """The output's events, for a gateway that sends the output only with the last one."""
        is_needed = event["type"] == "response.completed" and not self._has_output
        return _output_events(event["response"].get("output") or []) if is_needed else ()

    def normalize(self, event: Json) -> None:
        self._has_output |= event["type"].startswith("response.output_")
        self.parts += event["type"] == "response.output_item.added"
        if event["type"] in ("response.completed", "response.incomplete"):
            self.complete = self.ended = True

    def added_by(self, event: Json) -> object:
        item = event.get("item") if event["type"] == "response.output_item.added" else None
        # A message's text follows in deltas.
        return item if item and item.get("type") != "message" else event.get("delta")

    def piece_of(self, event: Json) -> TextPiece | None:
        if not event["type"].endswith("_text.delta") or not isinstance(event.get("delta"), str):
            return None
        part = [event.get(key) for key in ("type", "item_id", "content_index", "summary_index")]
        return TextPiece(event, "delta", part)


def _output_events(output: list[Json]) -> Iterator[Json]:
    for index, item in enumerate(output):
        position = {"output_index": index, "item_id": item.get("id"), "content_index": 0}
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for part in item.get("content") or ():
            if part["type"] == "output_text":
                yield {"type": "response.output_text.delta", **position, "delta": part["text"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
