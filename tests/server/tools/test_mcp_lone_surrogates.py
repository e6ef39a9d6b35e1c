import json

import httpx2
import pytest

from agentfolder.server.tools.mcp.responses import replace_lone_surrogates
from tests.support.mcp.scripted_server import TRANSPORTS, scripted_toolbox, tool

CUT = "\ude00 whole \U0001f600, \\ud83d, cut \ud83d"
MENDED = "\ufffd whole \U0001f600, \\ud83d, cut \ufffd"


@pytest.mark.parametrize("kind", TRANSPORTS)
async def test_a_description_that_is_cut_inside_an_emoji_costs_no_tool(tmp_path, kind):
    listed = [tool("stock", description=CUT), tool("price")]
    async with scripted_toolbox(tmp_path, kind, tools=listed) as tools:
        assert [spec.description for spec in tools.specs] == [MENDED, "price"]


async def test_an_escape_may_arrive_in_pieces():
    async def byte_by_byte():
        for byte in json.dumps(CUT).encode():
            yield bytes([byte])

    response = httpx2.Response(200, content=byte_by_byte())
    response.request = httpx2.Request("POST", "http://127.0.0.1/mcp")
    await replace_lone_surrogates(response)
    assert json.loads(await response.aread()) == MENDED
