import pytest

from agentfolder.server.conversation import Message, ToolCall, Usage
from hack.scripted_model import in_turn
from tests.support.model_calls import HELLO, events, whole


@pytest.fixture
def api():
    return "anthropic"


async def test_thinking_is_hidden_and_handed_back(server, connect):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 3}
    hidden = {"type": "redacted_thinking", "data": "opaque"}
    stream = events(
        {"type": "message_start", "message": {"content": [], "usage": usage}},
        {"type": "ping"},
        {"index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"index": 0, "delta": {"type": "thinking_delta", "thinking": "Hmm."}},
        {"index": 0, "delta": {"type": "signature_delta", "signature": "signed"}},
        {"index": 1, "content_block": hidden},
        {"index": 2, "content_block": {"type": "text", "text": "Yes."}},
        {"delta": {"stop_reason": "stop_sequence"}, "usage": {"output_tokens": 4}},
        {"type": "message_stop"},
    )
    server.script = in_turn(stream)
    model, pieces = connect(), []
    reply = await model.complete(HELLO, pieces.append)
    assert (pieces, reply.stop) == (["Yes."], "end_turn")
    assert reply.usage == Usage(input=1, cache_write=2, cache_read=3, output=4)
    await model.complete(HELLO._replace(messages=[reply.message]))
    assert server.requests[1].body["messages"][0]["content"] == [
        {"type": "thinking", "thinking": "Hmm.", "signature": "signed"},
        hidden,
        {"type": "text", "text": "Yes."},
    ]


async def test_plain_json_is_understood(server, connect):
    content = [{"type": "text", "text": "Hi"}, {"type": "tool_use", "name": "a", "input": {"x": 1}}]
    server.script = in_turn(whole({"content": content, "stop_reason": "tool_use"}))
    reply = await connect().complete(HELLO)
    assert (reply.message.text, reply.stop) == ("Hi", "tool_use")
    assert reply.message.tool_calls[0].arguments == '{"x": 1}'


async def test_any_history_is_shaped_to_the_rules_of_the_api(server, connect):
    call = ToolCall(id="functions.a:0", name="a", arguments="{}")
    history = [
        Message(role="user", text="One"),
        Message(role="assistant", text=" "),
        Message(role="user", text="Two"),
        Message(role="assistant", tool_calls=(call,), reasoning=({"reasoning_content": "Hmm."},)),
        Message(role="user", text="Three"),
        Message(role="tool", call_id=call.id, is_error=True),
    ]
    await connect().complete(HELLO._replace(messages=history))
    first, second, third = (turn["content"] for turn in server.requests[0].body["messages"])
    assert [block["text"] for block in first] == ["One", "Two"]
    assert second == [{"type": "tool_use", "id": "functions_a_0", "name": "a", "input": {}}]
    result = {"tool_use_id": "functions_a_0", "content": "The tool failed.", "is_error": True}
    assert third == [{"type": "tool_result", **result}, {"type": "text", "text": "Three"}]


@pytest.mark.parametrize(
    ("generation", "expected"),
    [
        ({}, {"max_tokens": 8192}),
        (
            {"max_tokens": 9, "temperature": 0, "top_k": 4, "stop": ["END"], "presence_penalty": 1},
            {"max_tokens": 9, "temperature": 0, "top_k": 4, "stop_sequences": ["END"]},
        ),
        (
            {"max_tokens": 9, "thinking_budget": 100.0, "temperature": 0},
            {"max_tokens": 1033, "thinking": {"type": "enabled", "budget_tokens": 1024}},
        ),
        ({"reasoning_effort": "low"}, {"max_tokens": 8192, "output_config": {"effort": "low"}}),
    ],
)
async def test_generation_settings(server, connect, generation, expected):
    await connect().complete(HELLO._replace(generation=generation))
    body = server.requests[0].body
    del body["messages"]
    assert body == {**expected, "model": "small", "system": HELLO.system, "stream": True}
