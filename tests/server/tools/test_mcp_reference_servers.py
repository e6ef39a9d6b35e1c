import json

import pytest

from agentfolder.folder.permissions import Permission
from tests.support.mcp.reference_servers import everything_server, time_server
from tests.support.mcp.scripted_server import TRANSPORTS
from tests.support.mcp.sdk_server import server
from tests.support.server.provider_rules import assert_every_provider_takes
from tests.support.server.toolboxes import answer, call, failure, names, toolbox

STDIO = [Permission.MCP_STDIO]


async def test_the_time_server(tmp_path):
    servers = [server(time_server(), "time")]
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=servers) as tools:
        assert names(tools) == ["time__get_current_time", "time__convert_time"]
        for spec in tools.specs:
            assert_every_provider_takes(spec)
        zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
        converted = json.loads(await answer(tools, "time__convert_time", time="12:00", **zones))
        assert converted["target"]["datetime"].endswith("T21:00:00+09:00")
        assert "'time' is a required" in await failure(tools, "time__convert_time", **zones)
        assert "Atlantis" in await failure(tools, "time__get_current_time", timezone="Atlantis")


@pytest.mark.parametrize("kind", TRANSPORTS)
async def test_the_everything_server(tmp_path, kind):
    with everything_server(kind) as transport:
        async with toolbox(
            tmp_path, granted=STDIO, mcp_servers=[server(transport, "all")]
        ) as tools:
            for spec in tools.specs:
                assert_every_provider_takes(spec)
            assert "# Everything Server" in tools.prompt
            assert await answer(tools, "all__echo", message="thé") == "Echo: thé"
            assert await answer(tools, "all__get-sum", a=2, b=3) == "The sum of 2 and 3 is 5."
            assert "Invalid arguments" in await failure(tools, "all__get-sum", a="two", b=3)
            [image] = (await call(tools, "all__get-tiny-image")).attached
            assert image.data.startswith(b"\x89PNG")
            assert "demo://resource/" in await answer(tools, "all__get-resource-links", count=1)
            weather = await answer(tools, "all__get-structured-content", location="Chicago")
            assert json.loads(weather).keys() == {"temperature", "conditions", "humidity"}
