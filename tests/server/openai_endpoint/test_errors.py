"""Every error under /v1 has the shape of OpenAI's."""

import openai
import pytest

from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import DatabaseError
from tests.support.server.agent_servers import serve
from tests.support.server.openai_clients import OPENAI, openai_client, say, turns

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def refusal(request):
    with pytest.raises(openai.APIStatusError) as raised:
        await request
    assert raised.value.body.keys() == {"message", "type", "param", "code"}
    return raised.value


@pytest.mark.parametrize(
    ("fields", "status", "param"),
    [
        ({"model": "gpt-4o"}, 404, "model"),
        ({"messages": []}, 400, "messages"),
        ({"messages": turns(" ")}, 400, "messages"),
        ({"messages": turns("Hello", "Well,")}, 400, "messages"),
        ({"messages": [{"role": "system", "content": "Hello"}]}, 400, "messages"),
        ({"messages": [*turns("Hi"), {"role": "tool", "content": "1"}]}, 400, "messages"),
        ({"messages": [{"role": "robot", "content": "Hello"}]}, 400, "messages[0].role"),
        ({"messages": turns(7)}, 400, "messages[0].content"),
        ({"n": 2}, 400, "n"),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        ({"response_format": {"type": "json_object"}}, 400, "response_format"),
        ({"extra_body": {"messages": turns(*["Hi"] * 1001)}}, 413, "messages"),
        ({"messages": turns("x" * (1 << 20), "Yes?", "Hello")}, 413, "messages"),
    ],
)
async def test_a_bad_request_names_its_cause(agent, client, fields, status, param):
    error = await refusal(say(client, "Hello", **fields))
    assert (error.status_code, error.param, agent.model.requests) == (status, param, [])


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "v1/chat/completions", b"{", 400, "Invalid JSON"),
        ("POST", "v1/chat/completions", b'{"model": "\\ud800"}', 400, "Invalid JSON"),
        ("POST", "v1/chat/completions", b"[" * 5000, 400, "Invalid JSON"),
        ("POST", "v1/chat/completions", b"[]," * (1 << 20), 413, "too many JSON values"),
        ("GET", "v1/chat/completions", b"", 405, "POST /v1/chat/completions"),
        ("DELETE", "v1/models/helper", b"", 405, "GET /v1/models"),
        ("GET", "v1/models/other", b"", 404, "'helper'"),
        ("POST", "v1/responses", b"{}", 404, "POST /v1/chat/completions"),
        ("GET", "v1", b"", 404, "POST /v1/chat/completions"),
        ("GET", "models", b"", 404, "GET /v1/models"),
        ("POST", "chat/completions", b"{}", 404, "POST /v1/chat/completions"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_what_is_not_offered(agent, method, path, body, status, words):
    response = await agent.http.request(method, path, content=body)
    assert response.status_code == status
    assert words in response.json()["error"]["message"]


async def test_a_wrong_key(client):
    stranger = client.with_options(api_key="wrong")
    for request in (say(stranger, "Hello"), stranger.embeddings.create(model="a", input="b")):
        error = await refusal(request)
        assert (error.status_code, error.code) == (401, "invalid_api_key")


async def test_a_failed_run_is_not_retried(agent, client):
    error = await refusal(say(client, "/status 401"))
    assert (error.status_code, error.code, len(agent.model.requests)) == (502, "failed", 1)


async def test_a_run_that_fails_within_a_stream(client):
    with pytest.raises(openai.APIError, match="401") as raised:
        await say(client, "/status 401", stream=True)
    assert raised.value.code == "failed"


async def test_a_database_that_is_down(client, monkeypatch):
    async def fail(*_):
        raise DatabaseError("no route to db.internal")

    monkeypatch.setattr(TaskQueue, "send", fail)
    error = await refusal(say(client.with_options(max_retries=0), "Hello"))

    assert (error.status_code, error.response.headers["x-should-retry"]) == (503, "true")
    assert "db.internal" not in error.message


async def test_the_limits_of_budget_and_size(environment):
    settings = environment(A2A_MAX_REQUEST_BYTES=2000, MAX_ATTACHMENT_BYTES=3000)
    async with serve(settings, values={**OPENAI, "budget": {"dailyTokens": 15}}) as agent:
        client = openai_client(agent.url)
        large = await refusal(say(client, "x" * (2 << 20)))
        await say(client, "A title, please.", model="helper:model-only")
        spent = await refusal(say(client, "Hello", stream=True))

    assert (large.status_code, "14,000 bytes. Start a new chat" in large.message) == (413, True)
    assert (spent.status_code, spent.code) == (429, "budget.dailyTokens")
    assert spent.response.request.headers["x-stainless-retry-count"] == "0"
