import pytest

from agentfolder.server.conversation import Message, Part, ProviderData, TokenUsage, ToolCall
from hack.scripted_model import Status, in_turn
from tests.support.server.model_calls import HELLO, anthropic_stream, event_stream, json_response


@pytest.fixture
def api():
    return "anthropic"


def start(index, block):
    return {"type": "content_block_start", "index": index, "content_block": block}


def piece(index, **delta):
    return {"type": "content_block_delta", "index": index, "delta": delta}


def thinking(signature):
    return {"type": "thinking", "thinking": "", "signature": signature}


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": "a", "input": {"x": 1}}


async def test_thinking_is_hidden_and_handed_back(server, connect):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 3}
    hidden = {"type": "redacted_thinking", "data": "opaque"}
    stopped = {"stop_reason": "stop_sequence"}
    stream = event_stream(
        {"type": "message_start", "message": {"content": [], "usage": usage}},
        {"type": "ping"},
        start(0, {"type": "thinking", "thinking": ""}),
        piece(0, type="thinking_delta", thinking="Hmm."),
        piece(0, type="signature_delta", signature="signed"),
        start(1, hidden),
        start(2, {"type": "text", "text": "Yes."}),
        {"type": "message_delta", "delta": stopped, "usage": {"output_tokens": 4}},
        {"type": "message_stop"},
    )
    server.script = in_turn(stream)
    model, pieces = connect(), []
    reply = await model.complete(HELLO, pieces.append)
    assert (pieces, reply.stop) == (["Yes."], "end_turn")
    assert reply.usage == TokenUsage(input=1, cache_write=2, cache_read=3, output=4)
    await model.complete(HELLO._replace(messages=[reply.message]))
    assert server.requests[1].body["messages"][0]["content"] == [
        {"type": "thinking", "thinking": "Hmm.", "signature": "signed"},
        hidden,
        {"type": "text", "text": "Yes."},
    ]


async def test_plain_json_is_understood(server, connect):
    content = [{"type": "text", "text": "Hi"}, {"type": "tool_use", "name": "a", "input": {"x": 1}}]
    server.script = in_turn(json_response({"content": content, "stop_reason": "tool_use"}))
    reply = await connect().complete(HELLO)
    assert (reply.message.text, reply.stop) == ("Hi", "tool_use")
    assert reply.message.tool_calls[0].arguments == '{"x": 1}'


async def test_any_history_is_shaped_to_the_rules_of_the_api(server, connect):
    call = ToolCall(id="functions.a:0", name="a", arguments="{}")
    thought = Part(kind="reasoning", reasoning="Hmm.")
    from_elsewhere = ProviderData(version=1, api="openai", parts=(thought,))
    history = [
        Message(role="user", text="One"),
        Message(role="assistant", text=" "),
        Message(role="user", text="Two"),
        Message(role="assistant", tool_calls=(call,), provider_data=from_elsewhere),
        Message(role="user", text="Three"),
        Message(role="tool", call_id=call.id, is_error=True),
    ]
    await connect().complete(HELLO._replace(messages=history))
    first, second, third = (turn["content"] for turn in server.requests[0].body["messages"])
    assert [block["text"] for block in first] == ["One", "Two"]
    assert second == [{"type": "tool_use", "id": "functions_a_0", "name": "a", "input": {}}]
    failed = [{"type": "text", "text": "The tool failed."}]
    result = {"tool_use_id": "functions_a_0", "content": failed, "is_error": True}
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
        ({"reasoning_effort": "low"}, {"max_tokens": 32_000, "output_config": {"effort": "low"}}),
    ],
)
async def test_generation_settings(server, connect, generation, expected):
    await connect().complete(HELLO._replace(generation=generation))
    body = server.requests[0].body
    del body["messages"], body["system"], body["cache_control"]
    assert body == {**expected, "model": "small", "stream": True}


@pytest.mark.filterwarnings("ignore:Sampling parameters")
@pytest.mark.parametrize(
    ("generation", "expected"),
    [({"temperature": 0, "top_k": 4}, {}), ({"thinking_budget": 2000}, {"type": "adaptive"})],
)
async def test_a_known_model_gets_only_what_it_takes(server, connect, generation, expected):
    await connect().complete(HELLO._replace(model="claude-sonnet-5", generation=generation))
    [sent] = server.requests
    assert sent.body.keys().isdisjoint(generation)
    assert sent.body.get("thinking", {}) == expected


async def test_blocks_go_back_in_their_order(server, connect):
    first, second = ({"type": "text", "text": text} for text in ("One. ", "Two."))
    blocks = [thinking("a"), first, use("1"), thinking("b"), second, use("2")]
    server.script = in_turn(anthropic_stream(*blocks))
    model = connect()
    message = (await model.complete(HELLO)).message
    await model.complete(HELLO._replace(messages=[message]))
    assert message.text == "One. Two."
    assert server.requests[1].body["messages"][0]["content"] == blocks


async def test_thinking_that_is_bound_to_an_older_prompt_is_dropped(server, connect):
    def binding(request):
        asks_to_drop = "drop_block" in str(request.body.get("thinking"))
        allowed = "thinking-binding-controls" in request.headers.get("anthropic-beta", "")
        if len(request.messages) > 1 and not (asks_to_drop and allowed):
            return Status(400, "The block is bound to a different conversation.")
        return anthropic_stream(thinking("a"), {"type": "text", "text": "Fine."})

    server.script = binding
    model = connect()
    history = [*HELLO.messages, (await model.complete(HELLO)).message, *HELLO.messages]
    with pytest.warns(Warning, match="replayed thinking block"):
        reply = await model.complete(HELLO._replace(system="Edited.", messages=history))
    assert reply.message.text == "Fine."


async def test_thinking_with_a_signature_that_is_refused_is_left_out_once(server, connect):
    def refuse_stale(request):
        stale = "stale" in str(request.body)
        return Status(400, "Invalid `signature` in `thinking` block") if stale else "Fine."

    server.script = in_turn(
        anthropic_stream(thinking("stale"), use("1")), anthropic_stream(thinking("good"), use("2"))
    )
    model = connect()
    stale, good = [(await model.complete(HELLO)).message for _ in range(2)]
    server.script = refuse_stale
    await model.complete(HELLO._replace(messages=[stale]))
    assert server.requests[-1].body["messages"][0]["content"] == [use("1")]
    await model.complete(HELLO._replace(messages=[good]))
    assert server.requests[-1].body["messages"][0]["content"] == [thinking("good"), use("2")]


async def test_caching_is_asked_for_in_the_best_form_that_the_server_takes(server, connect):
    refusal = Status(400, "cache_control: Extra inputs are not permitted")
    server.script = in_turn(refusal, refusal, "Fine.")
    await connect().complete(HELLO)
    places = [
        [
            "cache_control" in each
            for each in (body, body["system"][0], body["messages"][0]["content"][0])
        ]
        for body in (request.body for request in server.requests)
    ]
    assert places == [[True, True, False], [False, True, True], [False, False, False]]
