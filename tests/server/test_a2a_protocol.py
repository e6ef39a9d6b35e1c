"""The A2A methods, in both versions, also through the official client."""

import json

import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)
from google.protobuf.json_format import ParseDict

from agentfolder.server.runs.events import Attached, ended
from agentfolder.server.runs.run import Outcome
from hack.scripted_model import Hang, in_turn
from tests.support.server.agent_servers import (
    TOKEN,
    RpcError,
    answer_of,
    instructions,
    message,
    serve,
    state_of,
    until,
)


def request():
    return ParseDict({"message": message("Count")}, SendMessageRequest())


async def official_client(agent, version, **config):
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60)
    card = await A2ACardResolver(http, agent.url).get_agent_card()
    (interface,) = (i for i in card.supported_interfaces if i.protocol_version == version)
    interface.url = agent.url
    card.ClearField("supported_interfaces")
    card.supported_interfaces.append(interface)
    return ClientFactory(ClientConfig(httpx_client=http, **config)).create(card)


@pytest.mark.parametrize("version", ["1.0", "0.3"])
async def test_the_official_client_can_use_every_method(environment, model, version):
    model.script = in_turn("One two three.", "One two three.", Hang())
    async with serve(environment()) as agent:
        blocking = await official_client(agent, version, streaming=False)
        [whole] = [event.task async for event in blocking.send_message(request())]
        assert whole.artifacts[0].parts[0].text == "One two three."

        client = await official_client(agent, version)
        events = [event async for event in client.send_message(request())]
        pieces = [part.text for event in events for part in event.artifact_update.artifact.parts]
        assert "".join(pieces) == "One two three."
        assert events[-1].status_update.status.state == TaskState.TASK_STATE_COMPLETED
        fetched = await client.get_task(GetTaskRequest(id=events[0].task.id))
        assert fetched.artifacts == whole.artifacts

        endless = (await agent.start("Go on"))["id"]
        following = client.subscribe(SubscribeToTaskRequest(id=endless))
        assert (await anext(following)).task.id == endless
        cancelled = await client.cancel_task(CancelTaskRequest(id=endless))
        assert cancelled.status.state == TaskState.TASK_STATE_CANCELED
        assert [event async for event in following][-1].status_update.status == cancelled.status


async def test_the_card_comes_from_the_folder(environment):
    card = "card: {name: Tea, skills: [{id: brew, name: Brew, description: Brews., tags: [hot]}]}"
    async with serve(environment({"instructions.md": instructions(card)})) as agent:
        served = (await agent.http.get(".well-known/agent-card.json")).json()

    assert (served["name"], served["description"]) == ("Tea", "Helps.")
    assert served["skills"] == [
        {"id": "brew", "name": "Brew", "description": "Brews.", "tags": ["hot"]}
    ]
    assert served["supportedInterfaces"][0]["url"] == served["url"] == "http://agent.test/"
    assert served["capabilities"]["streaming"]
    assert list(served["securitySchemes"]) == ["bearer"]


async def test_cancelling_frees_the_worker_and_is_final(environment, database_url, model):
    model.script = in_turn(endless := Hang(), "next")
    async with serve(environment(DATABASE_URL=database_url, WORKERS=1)) as agent:
        running = await agent.start("one")
        await until(endless.reached.is_set)
        queued = await agent.start("two")
        for task in (queued, running):
            assert state_of(await agent.call("CancelTask", id=task["id"])) == "CANCELED"
        assert answer_of(await agent.send("three")) == "next"

        with pytest.raises(RpcError) as again:
            await agent.call("CancelTask", id=running["id"])
        with pytest.raises(RpcError) as subscribing:
            await anext(agent.stream("SubscribeToTask", id=running["id"]))
    assert (again.value.code, subscribing.value.code) == (-32002, -32004)
    assert [request.prompt for request in model.requests] == ["one", "three"]


async def test_tasks_are_listed_latest_first_by_page_and_filter(environment, database_url):
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        sent = [await agent.send("Hello", contextId=context) for context in "aaba"]
        sent.append(await agent.send("/status 400"))
        latest_first = [task["id"] for task in reversed(sent)]

        first = await agent.call("ListTasks", pageSize=3)
        rest = await agent.call("ListTasks", pageSize=3, pageToken=first["nextPageToken"])
        assert [task["id"] for task in first["tasks"] + rest["tasks"]] == latest_first
        assert (first["totalSize"], rest["totalSize"], rest["nextPageToken"]) == (5, 5, "")

        assert len(await agent.tasks(contextId="a")) == 3
        assert len(await agent.tasks(status="TASK_STATE_FAILED")) == 1
        assert len(await agent.tasks(statusTimestampAfter=sent[3]["status"]["timestamp"])) == 2
        (full,) = await agent.tasks(contextId="b", includeArtifacts=True, historyLength=1)
        assert (len(full["artifacts"]), len(full["history"])) == (1, 1)


async def test_bad_requests_get_their_codes(environment, database_url):
    push = {"taskPushNotificationConfig": {"url": "http://localhost/"}}
    deep = json.loads('{"a":' * 40 + "1" + "}" * 40)
    cases = [
        (-32601, "Dance", {}),
        (-32602, "SendMessage", {}),
        (-32602, "SendMessage", {"message": message(" ")}),
        (-32602, "SendMessage", {"message": message("x", role="ROLE_AGENT")}),
        (-32602, "SendMessage", {"message": message("x", contextId="\0")}),
        (-32602, "SendMessage", {"message": message("x", contextId="x" * 10_000)}),
        (-32602, "SendMessage", {"message": message("x", metadata=deep)}),
        (-32005, "SendMessage", {"message": message("", parts=[{"raw": "AAAA"}])}),
        (-32003, "SendMessage", {"message": message("x"), "configuration": push}),
        (-32001, "SendMessage", {"message": message("x", taskId="unknown")}),
        (-32001, "GetTask", {"id": "unknown"}),
        (-32602, "GetTask", {}),
        (-32602, "GetTask", {"id": "\0"}),
        (-32001, "CancelTask", {"id": "unknown"}),
        (-32602, "ListTasks", {"pageSize": 0}),
        (-32602, "ListTasks", {"pageToken": "nonsense"}),
        (-32602, "ListTasks", {"status": 99}),
        (-32003, "ListTaskPushNotificationConfigs", {"taskId": "any"}),
        (-32004, "GetExtendedAgentCard", {}),
    ]
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        for code, method, params in cases:
            with pytest.raises(RpcError) as refusal:
                await agent.call(method, **params)
            assert refusal.value.code == code, (method, params)
        for code, media_type in ((-32700, "application/json"), (-32005, "text/html")):
            response = await agent.http.post("", content="{", headers={"Content-Type": media_type})
            assert response.json()["error"]["code"] == code
        request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage"}
        request["params"] = {"message": message("", parts=[{"data": float("inf")}])}
        response = await agent.http.post("", content=json.dumps(request))
        assert response.json()["error"]["code"] == -32602
        response = await agent.http.post("", content=json.dumps(request | {"id": "\ud800"}))
        assert response.json()["error"]["code"] == -32600
        assert await agent.tasks() == []


async def test_an_executor_can_take_the_place_of_the_loop(environment, model):
    async def executor(run):
        if run.record.events[0].text == "break":
            raise KeyError("an internal detail")
        run.add(Attached(id="file", name="", content={"raw": "AQ=="}))
        return Outcome(ended("completed", "Here you are."))

    async with serve(environment(), executor=executor) as agent:
        broken, task = await agent.send("break"), await agent.send("Hello")

    assert task["artifacts"] == [{"artifactId": "file", "parts": [{"raw": "AQ=="}]}]
    assert (state_of(broken), broken["metadata"]) == ("FAILED", {"error": "failed"})
    assert "detail" not in str(broken)
    assert model.requests == []
