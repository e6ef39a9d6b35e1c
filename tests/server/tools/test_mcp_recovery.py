import asyncio
import json
import os
import signal

from agentfolder.folder.permissions import Permission
from tests.support.mcp.sdk_server import HTTP_DIALECTS, HttpSdkServer, server, stdio
from tests.support.server.agent_servers import until
from tests.support.server.toolboxes import answer, call, failure, is_gone, toolbox

STDIO = [Permission.MCP_STDIO]


async def echoes(tools):
    return [(await call(tools, f"{name}__echo", text="up")).text for name in HTTP_DIALECTS]


async def pid(tools):
    return json.loads(await answer(tools, "peer__process"))["pid"]


async def test_calls_go_on_after_a_restart_and_after_a_death_in_mid_call(tmp_path):
    with HttpSdkServer() as http_server:
        servers = [server(http_server.transport(name), name) for name in HTTP_DIALECTS]
        async with toolbox(tmp_path, mcp_servers=servers) as tools:
            await asyncio.to_thread(http_server.stop)
            http_server.start()
            assert await echoes(tools) == ["up"] * 4

            waiting = [asyncio.create_task(failure(tools, f"{n}__wait")) for n in HTTP_DIALECTS]
            await echoes(tools)
            await failure(tools, "stateless__die")
            assert await asyncio.gather(*waiting) == [
                f'MCP server "{name}" failed: the connection was lost.' for name in HTTP_DIALECTS
            ]
            http_server.stop()
            for text in await echoes(tools):
                assert text.endswith("failed: it cannot be reached (Connection refused).")

            http_server.start()
            assert await echoes(tools) == ["up"] * 4


async def test_a_child_that_died_is_started_again(tmp_path, caplog):
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=[server(stdio())]) as tools:
        assert "its process ended" in await failure(tools, "peer__die")
        second = await pid(tools)

        caplog.clear()
        os.kill(second, signal.SIGKILL)
        await until(lambda: "ended its session" in caplog.text)
        assert await pid(tools) != second


async def test_after_a_timeout_a_slow_child_is_kept_and_a_hung_one_replaced(tmp_path):
    servers = [server(stdio(), call_seconds=1)]
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=servers) as tools:
        before = await pid(tools)
        assert "did not answer within 1 s" in await failure(tools, "peer__wait")
        assert await pid(tools) == before

        os.kill(before, signal.SIGSTOP)
        assert "did not answer" in await failure(tools, "peer__echo", text="")
        assert await pid(tools) != before
        assert is_gone(before)


async def test_a_cancelled_call_leaves_the_session_usable(tmp_path, http_server):
    async with toolbox(tmp_path, mcp_servers=[server(http_server.transport())]) as tools:
        waiting = asyncio.create_task(call(tools, "peer__wait"))
        await answer(tools, "peer__echo", text="")
        waiting.cancel()
        await asyncio.wait([waiting])
        assert waiting.cancelled()
        assert await answer(tools, "peer__echo", text="up") == "up"
