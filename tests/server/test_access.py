"""Who may call, and what they may see."""

import httpx
import pytest

from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    TOKEN,
    AgentClient,
    RpcError,
    message,
    serve,
)


async def test_only_the_card_and_the_probes_are_public(environment):
    async with serve(environment()) as agent, httpx.AsyncClient(base_url=agent.url) as stranger:
        for path in ("healthz", "readyz", ".well-known/agent-card.json"):
            assert (await stranger.get(path)).status_code == 200
        for path in ("", "api/agents", "unknown", "metrics", "ui/api/user", "healthz/"):
            assert (await stranger.get(path)).status_code == 401, path
        assert (await agent.http.get("ui/api/user")).status_code == 404
        assert (await stranger.get("ui/")).status_code == 404

        wrong = ["Bearer", f"Basic {TOKEN}", TOKEN, f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x"]
        for header in [*wrong, f"Bearer {TOKEN},{OTHER_TOKEN}", b"Bearer \xff"]:
            response = await stranger.post("", json={}, headers={"Authorization": header})
            assert response.status_code == 401, header
            assert response.headers["WWW-Authenticate"] == "Bearer"
            assert response.json()["error"]["code"] == -32000
        accepted = await stranger.get("api/agents", headers={"Authorization": f"bearer {TOKEN}"})
        assert accepted.status_code == 200


async def test_a_task_is_private_to_its_caller(environment, database_url):
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        task = await agent.send('/call ask_user {"question": "Sure?"}')
        other = AgentClient(agent.url, OTHER_TOKEN)
        for method, params in [
            ("GetTask", {"id": task["id"]}),
            ("CancelTask", {"id": task["id"]}),
            ("SubscribeToTask", {"id": task["id"]}),
            ("SendMessage", {"message": message("yes", taskId=task["id"])}),
        ]:
            with pytest.raises(RpcError) as refusal:
                await other.call(method, **params)
            assert refusal.value.code == -32001
        assert await other.tasks(contextId=task["contextId"]) == []
        assert await agent.get(task) == task


async def test_tasks_outlive_the_rotation_of_a_token(environment):
    async with serve(environment()) as agent:
        task = await agent.send("Hello")
    async with serve(environment(A2A_BEARER_TOKENS=" rotated-token ,")) as agent:
        assert await AgentClient(agent.url, "rotated-token").get(task) == task
        assert (await agent.http.get("api/agents")).status_code == 401


async def test_a_large_request_is_refused(environment):
    async def chunks():
        for _ in range(3):
            yield b" " * 1000

    async with serve(environment(A2A_MAX_REQUEST_BYTES=2000)) as agent:
        for path in ("", "api/agents"):
            assert (await agent.http.post(path, content=b" " * 2001)).status_code == 413
            assert "too large" in (await agent.http.post(path, content=chunks())).text.lower()
