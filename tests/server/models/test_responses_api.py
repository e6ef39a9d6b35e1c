"""OpenAI's Responses API, and the switch to it."""

import pytest

from agentfolder.server.conversation import Message, ToolSpec
from hack.scripted_model import Status, in_turn
from tests.support.server.model_calls import HELLO, event_stream, failure, json_response

WITH_TOOL = HELLO._replace(
    model="gpt-5.6-sol", tools=[ToolSpec(name="a", description="", parameters={"type": "object"})]
)
USE_RESPONSES = Status(400, "Function tools are not supported here. Use /v1/responses instead.")


@pytest.fixture
def api():
    return "openai-responses"


@pytest.mark.parametrize("api", ["openai"])
async def test_a_model_that_asks_for_it_gets_it_from_then_on(server, connect):
    server.script = lambda request: USE_RESPONSES if request.api == "openai" else "Fine."
    model = connect()
    for _ in range(2):
        assert (await model.complete(WITH_TOOL)).message.text == "Fine."
    assert [sent.api for sent in server.requests] == ["openai", *["openai-responses"] * 2]


@pytest.mark.parametrize("api", ["openai"])
@pytest.mark.parametrize("status", [400, 404, 501])
async def test_a_gateway_that_lacks_it_gets_tools_without_reasoning(server, connect, status):
    server.script = in_turn(USE_RESPONSES, Status(status), "Fine.")
    await connect().complete(WITH_TOOL)
    last = server.requests[-1]
    assert (last.api, last.body["reasoning_effort"]) == ("openai", "none")


async def test_encrypted_reasoning_is_handed_back_and_nothing_is_stored(server, connect):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "1", "name": "a", "arguments": "{}"}
    server.script = in_turn(json_response({"id": "r", "model": "m", "output": [reasoning, call]}))
    model = connect()
    asked = WITH_TOOL._replace(model="my-deployment")
    message = (await model.complete(asked)).message
    await model.complete(asked._replace(messages=[message]))
    body = server.requests[1].body
    assert body["input"][1:] == [reasoning, call]
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])


async def test_storing_is_not_turned_on_by_a_complaint(server, connect):
    server.script = in_turn(Status(400, "Try again with `store` set to true."), "Fine.")
    assert "`store`" in str(await failure(connect()))


async def test_every_item_has_a_type(server, connect):
    history = [*HELLO.messages, Message(role="assistant", text="Hi"), *HELLO.messages]
    await connect().complete(HELLO._replace(messages=history))
    assert [item.get("type") for item in server.requests[0].body["input"]] == ["message"] * 4


async def test_output_that_comes_only_with_the_last_event(server, connect):
    item = {"type": "message", "id": "1", "content": [{"type": "output_text", "text": "Hi"}]}
    response = {"id": "r", "model": "m", "output": [item]}
    created = {"type": "response.created", "response": response | {"output": []}}
    server.script = in_turn(
        event_stream(created, {"type": "response.completed", "response": response})
    )
    assert (await connect().complete(HELLO)).message.text == "Hi"


async def test_a_failed_response_gives_its_cause(server, connect):
    failed = {"status": "failed", "error": {"code": "server_error", "message": "It broke."}}
    server.script = in_turn(event_stream({"type": "response.failed", "response": failed}))
    assert "It broke." in str(await failure(connect()))
    assert len(server.requests) == 4


async def test_generation_settings(server, connect):
    generation = {"temperature": 0, "reasoning_effort": "low", "max_tokens": 70, "top_k": 4}
    await connect().complete(HELLO._replace(generation=generation))
    body = server.requests[0].body
    del body["input"], body["include"]
    assert body == {
        "model": "small",
        "stream": True,
        "store": False,
        "temperature": 0,
        "reasoning": {"effort": "low"},
        "max_output_tokens": 70,
    }
