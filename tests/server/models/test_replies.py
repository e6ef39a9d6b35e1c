import asyncio
import json

import pytest

from agentfolder.server.conversation import Message, TokenUsage, ToolCall, ToolSpec
from hack.scripted_model import Blocked, Call, Say, in_turn
from tests.support.server.model_calls import HELLO

SEARCH = ToolSpec(name="search", description="Find things.", parameters={"type": "object"})


async def test_text_arrives_in_pieces_and_whole(server, connect, keep_up):
    keep_up()
    server.script = in_turn(Say("Grüß dich, 世界", input_tokens=7, output_tokens=3))
    pieces = []
    reply = await connect().complete(HELLO, pieces.append)
    assert pieces == ["Grüß ", "dich, ", "世界"]
    assert (reply.message.text, reply.stop) == ("Grüß dich, 世界", "end_turn")
    assert reply.usage == TokenUsage(input=7, output=3)
    [sent] = server.requests
    assert (sent.model, sent.system, sent.prompt) == ("small", HELLO.system, "Hello")


async def test_tool_calls_go_out_and_their_results_come_back(server, connect):
    calls = [Call("search", {"q": "tea"}, "one"), Call("search", {}, "two")]
    server.script = in_turn(Say("Looking.", calls), "Found.")
    model, request = connect(), HELLO._replace(tools=[SEARCH])
    reply = await model.complete(request)
    assert reply.stop == "tool_use"
    assert reply.message.tool_calls == (
        ToolCall(id="one", name="search", arguments='{"q": "tea"}'),
        ToolCall(id="two", name="search", arguments="{}"),
    )
    results = [Message(role="tool", call_id=call.id, text=f"for {call.id}") for call in calls]
    await model.complete(request._replace(messages=[*HELLO.messages, reply.message, *results]))
    sent = server.requests[1]
    assert sent.tools == {
        "search": {"description": "Find things.", "parameters": SEARCH.parameters}
    }
    assert [(call.id, json.loads(call.source)) for call in sent.messages[1].calls] == [
        (call.id, call.arguments) for call in calls
    ]
    assert [turn.call_id for turn in sent.messages[2:]] == ["one", "two"]
    assert sent.results == ["for one", "for two"]


@pytest.mark.parametrize("arguments", ['{"q": ', "[1]", '{"q": NaN}', '{"q": "\\ud800"}'])
async def test_bad_arguments_reach_the_caller_but_are_not_replayed(server, connect, arguments):
    server.script = in_turn(Call("search", arguments), "Sorry.")
    model = connect()
    reply = await model.complete(HELLO)
    assert reply.message.tool_calls[0].arguments == arguments.strip()
    await model.complete(HELLO._replace(messages=[*HELLO.messages, reply.message]))
    assert server.requests[1].messages[1].calls[0].source == "{}"


@pytest.mark.parametrize("stop", ["max_tokens", "refusal"])
async def test_other_stops_are_named(server, connect, stop):
    server.script = in_turn(Say("Well", [Call("search")], stop=stop))
    assert (await connect().complete(HELLO)).stop == stop


async def test_a_server_that_ignores_stream_is_asked_once(server, connect):
    def ignore_stream(request):
        del request.body["stream"]
        return Say("Looking.", [Call("search", {"q": "tea"}, "one")])

    server.script, pieces = ignore_stream, []
    reply = await connect().complete(HELLO, pieces.append)
    assert (pieces, reply.usage, len(server.requests)) == (
        ["Looking."],
        TokenUsage(input=10, output=5),
        1,
    )
    assert reply.message.tool_calls == (
        ToolCall(id="one", name="search", arguments='{"q": "tea"}'),
    )


async def test_a_schema_goes_out_as_it_is(server, connect):
    tree = {"type": "object", "title": "Tree", "properties": {"next": {"$ref": "#"}}}
    await connect().complete(HELLO._replace(tools=[SEARCH.model_copy(update={"parameters": tree})]))
    assert server.requests[0].tools["search"]["parameters"] == tree


async def test_hundreds_of_calls_are_in_flight_at_once(server, connect):
    gate = Blocked("Done.")

    def open_when_all_wait(_request):
        if len(server.requests) == 250:
            gate.release()
        return gate

    server.script = open_when_all_wait
    model = connect(timeout_seconds=60)
    replies = await asyncio.gather(*(model.complete(HELLO) for _ in range(250)))
    assert [reply.message.text for reply in replies] == ["Done."] * 250
