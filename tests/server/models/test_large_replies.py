"""A reply is cut off while it is read, in whichever part the model goes on without end."""

import json

import pytest

from agentfolder.server.conversation import Message
from agentfolder.server.models import ModelError, ModelRequest
from agentfolder.server.models.providers import streams
from hack.scripted_model import Call, Endless, Raw, Say, Status, in_turn

HELLO = ModelRequest("scripted", "", [Message(role="user", text="Hello")])


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(streams, "MAX_EVENT_BYTES", 20_000)
    monkeypatch.setattr(streams, "MAX_REPLY_CHARACTERS", 5000)
    monkeypatch.setattr(streams, "MAX_REPLY_PARTS", 10)


async def test_each_limit_ends_a_call_without_a_retry(server, connect):
    model = connect()
    for answer, limit in [
        (Endless("w" * 500), "5,000 characters"),
        (Call("tool", {"text": "w" * 6000}), "5,000 characters"),
        (Say(calls=[Call("tool") for _ in range(11)]), "10 tool calls"),
        (Raw(b"data: " + b"w" * 30_000, "text/event-stream"), "20,000 bytes in one event"),
        (Raw(b" " * 30_000), "20,000 bytes"),
        (Status(400, "x" * 30_000), "20,000 bytes"),
    ]:
        server.script = in_turn(answer)
        server.requests.clear()
        with pytest.raises(ModelError, match=f"cut off at {limit}"):
            await model.complete(HELLO)
        assert len(server.requests) == 1


async def test_a_reply_within_the_limits_is_whole(server, connect):
    text = ("w" * 99 + " ") * 45
    server.script = in_turn(Say(text, [Call("tool") for _ in range(9)]))
    reply = await connect().complete(HELLO)
    assert (reply.message.text, len(reply.message.tool_calls)) == (text, 9)


@pytest.mark.parametrize("api", ["openai"])
@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning_content": "w" * 1000},
        {"reasoning_details": [{"type": "reasoning.text", "text": "w" * 1000}]},
    ],
)
async def test_reasoning_counts(server, connect, delta):
    event = f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta}]})}\n\n"
    server.script = in_turn(Raw(event.encode() * 6, "text/event-stream"))
    with pytest.raises(ModelError, match="cut off at 5,000 characters"):
        await connect().complete(HELLO)
