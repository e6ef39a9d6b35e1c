"""The replies that the server makes itself are written as the A2A SDK writes its own."""

import json

import pytest
from a2a.utils import json_utils

from agentfolder.server.web.a2a import replies
from tests.support.server.agent_servers import message, serve
from tests.support.server.raw_requests import rpc


async def test_a_reply_is_compact_and_the_events_of_a_stream_are_not(environment):
    async with serve(environment()) as agent:
        reply = await agent.http.post("", json=rpc("SendMessage", message=message("Thé")))
        stream = await agent.http.post("", json=rpc("SendStreamingMessage", message=message("Thé")))
    assert reply.text == json.dumps(reply.json(), ensure_ascii=False, separators=(",", ":"))
    for event in stream.text.strip().split("\r\n\r\n"):
        assert event == "data: " + json_utils.dumps(json.loads(event.removeprefix("data: ")))


@pytest.mark.parametrize("method", ["SendMessage", "SendStreamingMessage"])
async def test_a_fault_in_making_a_reply_is_an_error_of_json_rpc(environment, monkeypatch, method):
    monkeypatch.setattr(replies, "as_task", None)
    async with serve(environment()) as agent:
        reply = await agent.http.post("", json=rpc(method, message=message("Hi")))
    assert (reply.status_code, "-32603" in reply.text) == (200, True)
