import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfolder.folder.definition import ScriptTool
from agentfolder.folder.permissions import Permission
from agentfolder.server.conversation import ToolCall
from agentfolder.server.tools.schemas.aliases import tool_aliases
from tests.support.mcp.scripted_server import scripted_program, scripted_toolbox, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.toolboxes import answer, failure, names, toolbox

ACCEPTED = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
ALIAS = "peer__goods_stock_227e7f"
FILTER = {"properties": {"$filter": {"type": "string"}, "top": {}}, "required": ["$filter"]}


def holding(root, *tool_names, allowed=None, **fields):
    program = scripted_program(tools=[tool(name) for name in tool_names])
    servers = [server(program, allowed_tools=allowed)]
    return toolbox(root, granted=[Permission.MCP_STDIO], mcp_servers=servers, **fields)


async def test_every_tool_is_offered_and_called_by_its_own_name(tmp_path):
    own = ["a_b", "a.b", "a/b", "a b", "在庫", "価格", "crème", "a\n", "x" * 128, "x" * 127]
    async with holding(tmp_path, *own) as tools:
        assert names(tools)[0] == "peer__a_b"
        assert all(map(ACCEPTED.fullmatch, names(tools)))
        assert [await answer(tools, name) for name in names(tools)] == [f"{n} {{}}" for n in own]


@given(st.sets(st.text(max_size=130) | st.text("a._1", max_size=3), max_size=8))
def test_aliases_are_accepted_unique_and_independent_of_other_tools(own):
    aliases = tool_aliases("shop", own)
    offered = {aliases.get(name, name) for name in own}
    assert len(offered) == len(own) and all(map(ACCEPTED.fullmatch, offered))
    assert aliases.keys() == {name for name in own if not ACCEPTED.fullmatch(name)}
    assert all(tool_aliases("shop", [name]) == {name: aliases[name]} for name in aliases)


def test_an_alias_gives_way_to_a_tool_of_that_name():
    assert tool_aliases("peer", ["peer__goods.stock"]) == {"peer__goods.stock": ALIAS}
    [other] = tool_aliases("peer", ["peer__goods.stock", ALIAS]).values()
    assert other != ALIAS and ACCEPTED.fullmatch(other)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("1password__get", "_1password__get_"),
        ("p" * 64 + "__stock", "p" * 24 + "_" + "p" * 25 + "__stock_"),
    ],
)
def test_an_alias_keeps_the_name_of_the_tool_readable(name, start):
    assert tool_aliases("shop", [name])[name].startswith(start)


async def test_two_servers_without_a_prefix_may_share_a_name_that_needs_an_alias(tmp_path):
    servers = [server(scripted_program(tools=[tool("a.b")]), n, tool_prefix="") for n in "xy"]
    async with toolbox(tmp_path, granted=[Permission.MCP_STDIO], mcp_servers=servers) as tools:
        assert len(set(names(tools))) == 2


async def test_a_tool_that_is_listed_twice_is_offered_once(tmp_path):
    async with holding(tmp_path, "stock", "goods.stock", "stock", "goods.stock") as tools:
        assert names(tools) == ["peer__stock", ALIAS]


@pytest.mark.parametrize(
    "narrowing",
    [
        {"allowed": ("goods.stock",)},
        {"allowed": (ALIAS.removeprefix("peer__"),)},
        {"allowed": ("goods.stock", ALIAS.removeprefix("peer__"))},
        {"tool_selection": ("peer__goods.stock",)},
        {"tool_selection": ("peer__goods.*",)},
        {"tool_selection": (ALIAS,)},
    ],
)
async def test_a_folder_may_choose_a_tool_by_either_name(tmp_path, narrowing):
    async with holding(tmp_path, "goods.stock", "price", **narrowing) as tools:
        assert names(tools) == [ALIAS]


@pytest.mark.parametrize("gated", ["peer__goods.stock", ALIAS])
async def test_a_gate_holds_under_either_name(tmp_path, gated):
    async with holding(tmp_path, "goods.stock", gated_tools=frozenset({gated})) as tools:
        for name in ("peer__goods.stock", ALIAS):
            assert "needs a person's confirmation" in await failure(tools, name)


async def test_a_script_calls_a_tool_by_its_own_name(tmp_path):
    source = b"async function run(ctx) { return ctx.tool('peer__goods.stock', {}); }"
    script = ScriptTool("count", "Counts.", "count.js", source, ("peer__goods.stock",))
    async with holding(tmp_path, "goods.stock", scripts=[script]) as tools:
        assert "goods.stock {}" in await answer(tools, "count")


async def test_an_argument_has_an_alias_only_for_the_model(tmp_path):
    async with scripted_toolbox(tmp_path, tools=[tool("goods.stock", inputSchema=FILTER)]) as tools:
        parameters = tools.specs[0].parameters
        [alias] = parameters["required"]
        assert re.fullmatch("filter_[0-9a-f]{6}", alias)
        assert list(parameters["properties"]) == [alias, "top"]
        assert parameters["properties"][alias]["description"] == 'Stands for "$filter".'

        assert await answer(tools, ALIAS, **{alias: "new"}) == 'goods.stock {"$filter": "new"}'
        assert "is not of type 'string'" in await failure(tools, ALIAS, **{alias: 1})
        call = ToolCall(id="1", name=ALIAS, arguments=json.dumps({alias: "new"}))
        assert tools.without_aliases(call) == ToolCall(
            id="1", name="peer__goods.stock", arguments='{"$filter": "new"}'
        )
