"""A stand-in for a language model, which speaks OpenAI's two APIs and Anthropic's.

    python scripted_model.py [--listen HOST:PORT]

It serves /v1/chat/completions, /v1/responses, /v1/messages and /healthz. It says that it is a
scripted model and quotes the first line of the system prompt and the user's message, unless lines
of that message direct it:

    /call TOOL {json}   call a tool; each such line is one turn, and the answer quotes the results
    /system             answer with the whole system prompt
    /tools              answer with the names of the tools on offer
    /history            answer with all that the user has said in the conversation
    /sleep SECONDS      wait before each response
    /status CODE        fail with this HTTP status

Python tests give it a script, a function from a `Request` to an answer:

    def script(request):
        return f"Found {request.results[0]}" if request.results else Call("search", {"q": "tea"})

    with ScriptedModel(script) as model:   # without a script it behaves as above
        ...                                # the base URL for any API is model.url
        assert model.requests[0].system == "You are a librarian."

An answer is a string, `Call`, `Say`, `Status`, `Raw`, `Cut`, `Endless`, `Hang` or `Blocked`.
`in_turn(first, second)` is a script that gives its answers in order. `model.script` can be replaced
at any time. Scripts run on the server's event loop, so they must not block: return `Blocked`.
"""

import argparse
import asyncio
import base64
import contextlib
import itertools
import json
import re
import socket
import ssl
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from aiohttp import web

Json = dict[str, Any]
APIS = {"chat/completions": "openai", "responses": "openai-responses", "messages": "anthropic"}
BACKLOG = 1024
SERVING: Json = {"access_log": None, "handler_cancellation": True, "shutdown_timeout": 0.05}


@dataclass
class Call:
    name: str
    arguments: Json | str = field(default_factory=dict)
    """A string is sent as it is, JSON or not."""
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")

    @property
    def source(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


class Turn(NamedTuple):
    role: str
    """`user`, `assistant` or `tool`."""
    text: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""


class Request(NamedTuple):
    api: str
    path: str
    """With its query."""
    headers: Mapping[str, str]
    """By lower-case name."""
    body: Json
    model: str
    system: str
    messages: list[Turn]
    tools: dict[str, Json]
    """Each tool's `description` and `parameters`, by name."""

    @property
    def prompt(self) -> str:
        """The user's last message."""
        return next((turn.text for turn in reversed(self.messages) if turn.role == "user"), "")

    @property
    def results(self) -> list[str]:
        """The tool results since the user's last message."""
        recent = itertools.takewhile(lambda turn: turn.role != "user", reversed(self.messages))
        return [turn.text for turn in recent if turn.role == "tool"][::-1]

    @property
    def files(self) -> list[tuple[str, bytes]]:
        """The media type and content of each image and PDF, in order."""
        return list(_files(self.body.get("messages") or self.body.get("input")))


@dataclass
class Say:
    """Text, streamed word by word, and any number of tool calls."""

    text: str = ""
    calls: Sequence[Call] = ()
    stop: str | None = None
    """In Anthropic's words, such as `max_tokens`."""
    input_tokens: int = 10
    output_tokens: int = 5
    delay: float = 0


class Cut(Say):
    """Drops the connection after the text."""


class Endless(Say):
    """Streams the text again and again."""


class Status(NamedTuple):
    code: int
    message: str = "scripted failure"
    headers: Mapping[str, str] | None = None


class Raw(NamedTuple):
    """Any body, such as garbage."""

    body: bytes
    content_type: str = "application/json"
    status: int = 200


class Blocked:
    """Gives the answer `then` after `release()`. `reached` is set once a request waits."""

    def __init__(self, then: "Answer" = "") -> None:
        self.then = then
        self.reached = threading.Event()
        self.released = threading.Event()
        self.release = self.released.set


class Hang(Blocked):
    """Never answers."""


Answer = str | Call | Say | Status | Raw | Blocked
Script = Callable[[Request], Answer]


def in_turn(*answers: Answer) -> Script:
    """Give each answer once, and the last from then on."""
    remaining = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda _request: next(remaining)


def follow_directives(request: Request) -> Answer:
    found = re.findall(r"^[ \t]*/(\w+)[ \t]*(.*?)\s*$", request.prompt, re.MULTILINE)
    directives = dict(found)
    if "status" in directives:
        return Status(int(directives["status"]))
    delay = float(directives.get("sleep", 0))
    calls = [rest.partition(" ") for word, rest in found if word == "call"]
    if len(request.results) < len(calls):
        name, _, arguments = calls[len(request.results)]
        return Say(calls=[Call(name, arguments or {})], delay=delay)
    echoes = {
        "call": "\n".join(request.results),
        "system": request.system,
        "tools": "\n".join(request.tools),
        "history": "\n".join(turn.text for turn in request.messages if turn.role == "user"),
    }
    role = request.system.strip().partition("\n")[0]
    greeting = (
        f'I am a scripted model. My instructions begin "{role}". You said "{request.prompt}".'
    )
    text = "\n".join(echo for word, echo in echoes.items() if word in directives)
    return Say(text or greeting, delay=delay)


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


def _files(value: Any) -> Iterator[tuple[str, bytes]]:
    match value:
        case {"type": "base64", "media_type": media_type, "data": data}:
            yield media_type, base64.b64decode(data)
        case str() if found := re.match(r"data:([\w/]+);base64,", value):
            yield found[1], base64.b64decode(value[found.end() :])
        case dict():
            yield from _files(list(value.values()))
        case list():
            yield from (file for item in value for file in _files(item))


def _turns(message: Json) -> Iterator[Turn]:
    content = message.get("content")
    blocks = content if isinstance(content, list) else []
    calls = [Call(**call["function"], id=call["id"]) for call in message.get("tool_calls", ())]
    for block in blocks:
        if block["type"] == "tool_result":
            yield Turn("tool", _text(block.get("content")), call_id=block["tool_use_id"])
        elif block["type"] == "tool_use":
            calls.append(Call(block["name"], json.dumps(block["input"]), block["id"]))
    if message["role"] == "user" and blocks:
        # Anthropic's API joins successive user messages into one, as blocks.
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        # Chat Completions takes a tool's image only in a user message, which is not the user's.
        if not any(text.startswith("<pyai:tool_result ") for text in texts[:1]):
            yield from (Turn("user", text) for text in texts)
    else:
        yield Turn(message["role"], _text(content), tuple(calls), message.get("tool_call_id", ""))


def _item_turns(items: list[Json]) -> list[Turn]:
    """The Responses API has an item for each call."""
    turns: list[Turn] = []
    for item in items:
        if item.get("type") == "function_call":
            said = turns.pop() if turns and turns[-1].role == "assistant" else Turn("assistant", "")
            call = Call(item["name"], item["arguments"], item["call_id"])
            turns.append(said._replace(calls=(*said.calls, call)))
        elif item.get("type") == "function_call_output":
            turns.append(Turn("tool", _text(item["output"]), call_id=item["call_id"]))
        elif "role" in item:
            turns.append(Turn(item["role"], _text(item["content"])))
    return turns


def _read(http: web.Request, body: Json) -> Request:
    api = APIS[http.match_info["api"]]
    turns = [turn for message in body.get("messages", ()) for turn in _turns(message)]
    turns += _item_turns(body.get("input", ()))
    system = _text(body.get("system")) or "\n".join(t.text for t in turns if t.role == "system")
    tools = {
        tool["name"]: {
            "description": tool.get("description", ""),
            "parameters": tool.get("parameters", tool.get("input_schema")),
        }
        for tool in (entry.get("function", entry) for entry in body.get("tools", ()))
    }
    lowered = {name.lower(): value for name, value in http.headers.items()}
    messages = [turn for turn in turns if turn.role != "system"]
    return Request(api, http.path_qs, lowered, body, body["model"], system, messages, tools)


def _stop(say: Say) -> str:
    return say.stop or ("tool_use" if say.calls else "end_turn")


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def _openai_body(say: Say, model: str) -> Json:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.source},
        }
        for call in say.calls
    ]
    message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
    reasons = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
    choice = {"index": 0, "message": message, "finish_reason": reasons.get(_stop(say), say.stop)}
    usage = {"prompt_tokens": say.input_tokens, "completion_tokens": say.output_tokens}
    usage["total_tokens"] = say.input_tokens + say.output_tokens
    head = {"id": "scripted", "object": "chat.completion", "created": 0, "model": model}
    return {**head, "choices": [choice], "usage": usage}


def _openai_events(say: Say, body: Json, words: Iterable[str]) -> Iterator[str]:
    head = {**body, "object": "chat.completion.chunk", "usage": None}

    def chunk(delta: Json, reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return f"data: {json.dumps({**head, 'choices': [choice]})}\n\n"

    yield chunk({"role": "assistant"})
    yield from (chunk({"content": word}) for word in words)
    for index, call in enumerate(say.calls):
        first, second = _halves(call.source)
        start = {"index": index, "id": call.id, "type": "function"}
        yield chunk(
            {"tool_calls": [{**start, "function": {"name": call.name, "arguments": first}}]}
        )
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    yield chunk({}, body["choices"][0]["finish_reason"])
    yield f"data: {json.dumps({**head, 'choices': [], 'usage': body['usage']})}\n\ndata: [DONE]\n\n"


def _event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _responses_body(say: Say, model: str) -> Json:
    part = {"type": "output_text", "text": say.text, "annotations": []}
    text = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    output: list[Json] = [text] if say.text else []
    for call in say.calls:
        ids = {"id": f"fc_{call.id}", "call_id": call.id}
        output.append({"type": "function_call", **ids, "name": call.name, "arguments": call.source})
    usage = {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens}
    body = {"id": "scripted", "object": "response", "created_at": 1, "model": model}
    body |= {"output": output, "usage": usage, "status": "completed"}
    if say.stop in (None, "end_turn", "tool_use"):
        return body
    reason = "max_output_tokens" if say.stop == "max_tokens" else say.stop
    return body | {"status": "incomplete", "incomplete_details": {"reason": reason}}


def _responses_events(say: Say, body: Json, words: Iterable[str]) -> Iterator[str]:
    start = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield _event("response.created", response=body | start)
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        if item["type"] == "message":
            empty, kind, pieces = {"content": []}, "output_text", words
        else:
            empty, kind = {"arguments": ""}, "function_call_arguments"
            pieces = _halves(item["arguments"])
        yield _event("response.output_item.added", output_index=index, item=item | empty)
        yield from (_event(f"response.{kind}.delta", **place, delta=piece) for piece in pieces)
        yield _event("response.output_item.done", output_index=index, item=item)
    yield _event(f"response.{body['status']}", response=body)


def _anthropic_body(say: Say, model: str) -> Json:
    content: list[Json] = [{"type": "text", "text": say.text}] if say.text else []
    for call in say.calls:
        content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": {}})
        with contextlib.suppress(ValueError):
            content[-1]["input"] = json.loads(call.source)
    usage = {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens}
    head = {"id": "scripted", "type": "message", "role": "assistant", "model": model}
    return {**head, "content": content, "stop_reason": _stop(say), "usage": usage}


def _anthropic_events(say: Say, body: Json, words: Iterable[str]) -> Iterator[str]:
    usage = {"input_tokens": say.input_tokens, "output_tokens": 0}
    start: Json = {**body, "content": [], "stop_reason": None, "usage": usage}
    yield _event("message_start", message=start)
    calls = iter(say.calls)
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = ({"type": "text_delta", "text": word} for word in words)
        else:
            empty, halves = {**block, "input": {}}, _halves(next(calls).source)
            deltas = ({"type": "input_json_delta", "partial_json": half} for half in halves)
        yield _event("content_block_start", index=index, content_block=empty)
        yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield _event("content_block_stop", index=index)
    usage = {"output_tokens": say.output_tokens}
    yield _event("message_delta", delta={"stop_reason": body["stop_reason"]}, usage=usage)
    yield _event("message_stop")


FORMATS = {
    "openai": (_openai_body, _openai_events),
    "openai-responses": (_responses_body, _responses_events),
    "anthropic": (_anthropic_body, _anthropic_events),
}


def _words(say: Say) -> Iterator[str]:
    words = re.findall(r"\S+\s*|\s+", say.text)
    yield from itertools.cycle(words) if isinstance(say, Endless) else words
    if isinstance(say, Cut):
        raise ConnectionAbortedError


async def _speak(http: web.Request, request: Request, say: Say) -> web.StreamResponse:
    await asyncio.sleep(say.delay)
    whole, events = FORMATS[request.api]
    body = whole(say, request.model)
    if not request.body.get("stream"):
        return web.json_response(body)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    try:
        await response.prepare(http)
        for event in events(say, body, _words(say)):
            await response.write(event.encode())
            if isinstance(say, Endless):
                await asyncio.sleep(0)
    except ConnectionError:
        if http.transport:
            http.transport.close()
    return response


async def _respond(http: web.Request, request: Request, answer: Answer) -> web.StreamResponse:
    match answer:
        case Blocked():
            answer.reached.set()
            while not answer.released.is_set():
                await asyncio.sleep(0.02)
            return await _respond(http, request, answer.then)
        case Status(code, message, headers):
            error = {"type": "error", "error": {"type": "api_error", "message": message}}
            return web.json_response(error, status=code, headers=headers)
        case Raw(body, content_type, status):
            return web.Response(body=body, content_type=content_type, status=status)
        case Call():
            return await _speak(http, request, Say(calls=[answer]))
        case _:
            return await _speak(http, request, Say(answer) if isinstance(answer, str) else answer)


def _application(script: Script) -> web.Application:
    async def complete(http: web.Request) -> web.StreamResponse:
        try:
            request = _read(http, await http.json())
            answer = script(request)
        except Exception as error:
            return web.json_response({"error": {"message": f"script: {error!r}"}}, status=400)
        return await _respond(http, request, answer)

    async def health(_http: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    app = web.Application(client_max_size=256 << 20)
    app.router.add_get("/healthz", health)
    app.router.add_post(f"/{{base:(?:v1|openai/.+?)}}/{{api:{'|'.join(APIS)}}}", complete)
    return app


class ScriptedModel:
    """Serves a script on a free port of `host`, in a thread, and keeps the `requests`."""

    def __init__(
        self,
        script: Script = follow_directives,
        tls: ssl.SSLContext | None = None,
        host: str = "127.0.0.1",
    ) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._tls, self._host = tls, host

    def _answer(self, request: Request) -> Answer:
        self.requests.append(request)
        return self.script(request)

    async def _serve(self, listener: socket.socket) -> None:
        runner = web.AppRunner(_application(self._answer), **SERVING)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=BACKLOG, ssl_context=self._tls).start()
        while not self._stopped.is_set():
            await asyncio.sleep(0.02)
        await runner.cleanup()

    def __enter__(self) -> Self:
        listener = socket.create_server((self._host, 0), backlog=BACKLOG)
        self.port: int = listener.getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://{self._host}:{self.port}/v1"
        self._stopped = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stopped.set()
        self._thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--listen", default="127.0.0.1:8000", metavar="HOST:PORT")
    host, _, port = parser.parse_args().listen.rpartition(":")
    if not port.isdecimal():
        parser.error("--listen takes HOST:PORT, such as 127.0.0.1:8000")
    app = _application(follow_directives)
    web.run_app(app, host=host or "127.0.0.1", port=int(port), backlog=BACKLOG, **SERVING)


if __name__ == "__main__":
    main()
