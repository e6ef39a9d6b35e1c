import pytest

from agentfolder.server.conversation import (
    Message,
    TokenUsage,
    ToolCall,
    as_stored,
    from_stored,
)
from agentfolder.server.models import ModelError
from hack.scripted_model import Status, in_turn
from tests.support.server.model_calls import HELLO, delta, event_stream, json_response

LIMITED = HELLO._replace(max_output_tokens=50)


@pytest.fixture
def api():
    return "openai"


def call(name, arguments, **fields):
    return {"function": {"name": name, "arguments": arguments}} | fields


async def handed_back(server, model):
    """The model's reply as the next request holds it, after a round through the store."""
    stored = as_stored((await model.complete(HELLO)).message)
    await model.complete(HELLO._replace(messages=[from_stored(Message, stored)]))
    return server.requests[-1].body["messages"][-1]


def refusing(*names):
    def script(request):
        refused = [name for name in names if name in request.body]
        return Status(400, f"Unsupported parameter: '{refused[0]}'") if refused else "Fine."

    return script


async def test_plain_json_without_usage_or_ids(server, connect):
    message = {"content": "Hi", "tool_calls": [call("a", {"x": 1}), call("a", "")]}
    server.script = in_turn(
        json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
    )
    pieces = []
    reply = await connect().complete(HELLO, pieces.append)
    first, second = reply.message.tool_calls
    assert (pieces, reply.stop, reply.usage) == (["Hi"], "tool_use", TokenUsage())
    assert (first.arguments, second.arguments) == ('{"x": 1}', "{}")
    assert "" != first.id != second.id != ""


@pytest.mark.parametrize(
    ("first", "second", "rest"),
    [
        ({"index": 0}, {"index": 1}, {"index": 1}),
        ({}, {}, {}),
        ({"index": 0, "id": "x"}, {"index": 0, "id": "y"}, {"index": 0}),
        ({"index": 0, "id": "x"}, {"index": 1, "id": "x"}, {"index": 1, "id": "x"}),
        ({"id": "x"}, {"id": "y"}, {"id": "y", "function": {"name": "b", "arguments": ":1}"}}),
    ],
)
async def test_streamed_calls_are_told_apart(server, connect, first, second, rest):
    parts = [call("a", "{}", **first), call("b", '{"x"', **second), call(None, ":1}", **rest)]
    server.script = in_turn(event_stream(*(delta(tool_calls=[part]) for part in parts), "[DONE]"))
    calls = (await connect().complete(HELLO)).message.tool_calls
    assert [(each.name, each.arguments) for each in calls] == [("a", "{}"), ("b", '{"x":1}')]
    assert calls[0].id != calls[1].id


@pytest.mark.parametrize("reason", ["STOP", "eos", "eos_token", "stop_sequence"])
async def test_other_words_for_a_whole_reply(server, connect, reason):
    choice = {"message": {"content": "Hi"}, "finish_reason": reason}
    server.script = in_turn(json_response({"choices": [choice]}))
    assert (await connect().complete(HELLO)).stop == "end_turn"


async def test_cached_tokens_are_counted_apart(server, connect):
    cached = {"cached_tokens": 60}
    usage = {"prompt_tokens": 100, "completion_tokens": 2, "prompt_tokens_details": cached}
    server.script = in_turn(event_stream(delta(content="Hi"), {"usage": usage}, "[DONE]"))
    assert (await connect().complete(HELLO)).usage == TokenUsage(input=40, output=2, cache_read=60)


async def test_reasoning_is_hidden_and_handed_back(server, connect):
    thought = delta(reasoning_content="Hmm.")
    server.script = in_turn(event_stream(thought, delta(tool_calls=[call("a", "{}")]), "[DONE]"))
    model = connect()
    message = (await model.complete(HELLO)).message
    await model.complete(HELLO._replace(messages=[message]))
    assert message.text == ""
    assert server.requests[1].body["messages"][-1]["reasoning_content"] == "Hmm."


@pytest.mark.parametrize("vendor", ["google", "vertex"])
async def test_a_calls_signature_is_handed_back(server, connect, vendor):
    signed = {vendor: {"thought_signature": "c2ln"}}
    calls = [call("a", "{}", extra_content=signed), call("b", "{}")]
    server.script = in_turn(event_stream(delta(tool_calls=calls), "[DONE]"))
    sent = await handed_back(server, connect())
    assert [each.get("extra_content") for each in sent["tool_calls"]] == [signed, None]


async def test_a_call_that_gemini_did_not_write_gets_the_documented_stand_in(server, connect):
    def gemini(request):
        calls = request.body["messages"][-1]["tool_calls"]
        return "Fine." if "extra_content" in calls[0] else Status(400, "missing thought_signature")

    server.script = gemini
    unsigned = Message(role="assistant", tool_calls=(ToolCall(id="1", name="a", arguments="{}"),))
    await connect().complete(HELLO._replace(messages=[unsigned]))
    assert "skip_thought_signature_validator" in str(server.requests[-1].body)


async def test_openrouters_reasoning_details_are_joined_and_handed_back(server, connect):
    text = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "c2ln", "id": "r1"}
    pieces = [text | {"text": "Hm"}, text | {"text": "m."}, text | {"signature": "s"}, sealed]
    thoughts = (delta(reasoning_details=[piece]) for piece in pieces)
    server.script = in_turn(event_stream(*thoughts, delta(tool_calls=[call("a", "{}")]), "[DONE]"))
    sent = await handed_back(server, connect())
    assert sent["reasoning_details"] == [text | {"text": "Hmm.", "signature": "s"}, sealed]


async def test_usage_that_each_chunk_repeats_counts_once(server, connect):
    chunks = [
        delta(content="a") | {"usage": {"prompt_tokens": 9, "completion_tokens": count}}
        for count in (1, 2)
    ]
    server.script = in_turn(event_stream(*chunks, "[DONE]"))
    assert (await connect().complete(HELLO)).usage == TokenUsage(input=9, output=2)


async def test_reasoning_that_only_the_total_counts_is_output(server, connect):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 5110}
    server.script = in_turn(event_stream(delta(content="Hi") | {"usage": usage}, "[DONE]"))
    assert (await connect().complete(HELLO)).usage == TokenUsage(input=100, output=5010)


@pytest.mark.parametrize("ending", [{"finish_reason": "error"}, {"error": {"message": "Gone."}}])
async def test_a_failure_in_a_choice_is_retried(server, connect, ending):
    server.script = in_turn(
        event_stream(delta(content="Ha"), {"choices": [ending]}, "[DONE]"), "Whole."
    )
    assert (await connect().complete(HELLO)).message.text == "Whole."


async def test_a_refusal_is_the_answer(server, connect):
    server.script = in_turn(event_stream(delta(refusal="I will "), delta(refusal="not."), "[DONE]"))
    reply = await connect().complete(HELLO)
    assert (reply.message.text, reply.stop) == ("I will not.", "end_turn")


async def test_a_stream_that_stops_short_is_no_answer(server, connect):
    server.script = in_turn(event_stream(delta(content="Half")), "Whole.")
    assert (await connect().complete(HELLO)).message.text == "Whole."


@pytest.mark.parametrize(("name", "cached"), [("anthropic/claude-sonnet-5", True), ("a/b", False)])
async def test_claude_behind_a_router_is_asked_to_cache(server, connect, name, cached):
    await connect().complete(HELLO._replace(model=name))
    assert ("cache_control" in server.requests[0].body) == cached


async def test_a_server_is_spoken_to_in_its_own_words_from_then_on(server, connect):
    server.script = refusing("max_tokens", "stream_options")
    model = connect(attempts=1)
    await model.complete(LIMITED)
    await model.complete(LIMITED)
    assert len(server.requests) == 4
    assert server.requests[-1].body["max_completion_tokens"] == 50


async def test_the_newer_name_for_the_limit_falls_back_too(server, connect):
    server.script = refusing("max_completion_tokens")
    await connect().complete(LIMITED._replace(generation={"max_completion_tokens": 70}))
    assert [sent.body.get("max_tokens") for sent in server.requests] == [None, 70]


async def test_the_limit_is_never_dropped(server, connect):
    server.script = refusing("max_tokens", "max_completion_tokens")
    with pytest.raises(ModelError, match="Unsupported parameter"):
        await connect().complete(LIMITED)


async def test_generation_settings(server, connect):
    kept = {"temperature": 0, "top_k": 4, "stop": ["END"], "response_format": {"type": "text"}}
    await connect().complete(HELLO._replace(generation=kept | {"thinking_budget": 2000}))
    body = server.requests[0].body
    del body["messages"]
    assert body == {
        **kept,
        "model": "small",
        "stream": True,
        "stream_options": {"include_usage": True},
    }
