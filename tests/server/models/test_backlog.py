"""Pieces of text that arrive faster than they are read are joined, and the reply stays the same."""

import asyncio
import random

import pytest

from agentfolder.server.models.providers import backlog
from agentfolder.server.models.providers.normalizers import normalizer_for
from hack.scripted_model import FORMATS, Call, Endless, Raw, Say, in_turn
from tests.support.server.model_calls import HELLO, delta, event_stream, failure

WORDS = [f"word{number} " for number in range(500)]
DELTAS = [
    *(delta(content=text) for text in ("A", " b.", "\n", "\n\n", " ", "", "<think>", "</think>")),
    *(delta(content=text) for text in ("<mm:think>", "</mm:think>", "</", "think>", " <", "\n<")),
    *(delta(reasoning_content=text) for text in ("Hm", " so", "\n")),
    delta(reasoning="Well"),
    delta(role="assistant", content="C"),
    delta(reasoning_content="both", content="D"),
    delta(tool_calls=[{"id": "1", "function": {"name": "look", "arguments": "{}"}}]),
    delta(content="E") | {"usage": {"prompt_tokens": 3, "completion_tokens": 4}},
]
LAST = {"choices": [{"delta": {"content": " of it"}, "finish_reason": "length"}]}


def in_one_write(api, say, words):
    whole, events = FORMATS[api]
    return Raw("".join(events(say, whole(say, "small"), words)).encode(), "text/event-stream")


def readers():
    names = (getattr(task.get_coro(), "__qualname__", "") for task in asyncio.all_tasks())
    return [name for name in names if name.startswith(backlog.with_backlog_joined.__name__)]


async def test_many_words_reach_the_sdk_as_a_few_events(api, server, connect):
    say = Say("".join(WORDS), calls=[Call("look", {"at": "this"})])
    server.script = in_turn(in_one_write(api, say, WORDS))
    pieces = []
    reply = await connect().complete(HELLO, pieces.append)
    assert "".join(pieces) == reply.message.text == say.text
    assert [call.name for call in reply.message.tool_calls] == ["look"]
    assert len(pieces) < 20


@pytest.mark.parametrize("api", ["openai"])
async def test_joining_changes_no_reply(server, connect, keep_up):
    async def reply_to(events):
        server.script = in_turn(event_stream(*events, delta(content="The end"), LAST, "[DONE]"))
        message = (whole := await model.complete(HELLO)).message
        return message.text, message.provider_data, len(message.tool_calls), whole.usage, whole.stop

    model, generator = connect(), random.Random(0)
    streams = [generator.choices(DELTAS, k=8) for _ in range(100)]
    joined = [await reply_to(events) for events in streams]
    keep_up()
    for events, reply in zip(streams, joined, strict=True):
        assert await reply_to(events) == reply, events


def anthropic_delta(text, index):
    delta = {"type": "text_delta", "text": text}
    return {"type": "content_block_delta", "index": index, "delta": delta}


def responses_delta(text, index):
    return {"type": "response.output_text.delta", "item_id": f"item{index}", "delta": text}


@pytest.mark.parametrize(
    ("path", "event"), [("/messages", anthropic_delta), ("/responses", responses_delta)]
)
async def test_the_text_of_two_parts_stays_apart(path, event):
    async def events():
        for text, index in [("a", 0), ("b", 0), ("c", 1), ("d", 1)]:
            yield event(text, index)

    joined = backlog.with_backlog_joined(events(), normalizer_for(path).piece_of)
    assert [each async for each in joined] == [event("ab", 0), event("cd", 1)]


async def test_closing_ends_though_the_source_fails_to_close():
    async def events():
        try:
            while True:
                yield {}
        finally:
            raise OSError("cannot close")

    joined = backlog.with_backlog_joined(events(), lambda _: None)
    await anext(joined)
    await asyncio.sleep(0)
    await joined.aclose()
    assert readers() == []


async def test_no_piece_waits_for_the_next():
    async def events():
        yield {"text": "Hello"}
        await asyncio.Event().wait()

    joined = backlog.with_backlog_joined(events(), lambda event: backlog.TextPiece(event, "text"))
    assert await anext(joined) == {"text": "Hello"}
    await joined.aclose()
    assert readers() == []


async def test_reading_ends_with_a_cancelled_call(server, connect):
    server.script = in_turn(Endless("And so on. "))
    began = asyncio.Event()
    call = asyncio.create_task(connect().complete(HELLO, lambda _: began.set()))
    await began.wait()
    assert len(readers()) == 1
    call.cancel()
    await asyncio.wait([call])
    assert readers() == []


async def test_reading_ends_with_a_failure_above_the_sdk(server, connect):
    server.script = in_turn(Endless("And so on. "))
    await failure(connect(), on_text=lambda _: 1 / 0)
    assert readers() == []
