import pytest

from tests.support.mcp.scripted_server import TRANSPORTS, scripted_toolbox, tool
from tests.support.server.toolboxes import answer, failure, names


def nested(levels):
    return {"type": "array", "items": nested(levels - 1)} if levels else {}


NAMELESS = [{"inputSchema": {"type": "object"}}, tool(""), tool(7), "stock", None]
FAULTY = [
    tool("typeless", inputSchema={"properties": {"n": {"type": "integer"}}}),
    {"name": "schemaless"},
    tool("null", inputSchema=None, description=None),
    tool("text", inputSchema="an object"),
    tool("array", inputSchema={"type": "array"}),
    tool("nullable", inputSchema={"type": ["object", "null"]}),
    tool("php", inputSchema={"type": "object", "properties": [], "required": None}),
    tool("shorthand", inputSchema={"properties": {"n": "integer"}, "required": "n", "$schema": 7}),
    tool("deep", inputSchema={"properties": {"n": nested(180)}}),
    tool("output", outputSchema={"type": "array"}),
    tool("annotations", annotations={"readOnlyHint": "perhaps"}, icons=[{}], _meta=[]),
    tool("description", description={"en": "Counts."}, title=3, execution="now"),
]


@pytest.mark.parametrize("kind", TRANSPORTS)
async def test_a_fault_in_one_tool_on_any_page_costs_no_other(tmp_path, kind, caplog):
    listed = [tool("first"), *NAMELESS, *FAULTY, tool("last")]
    own = ["first", *(each["name"] for each in FAULTY), "last"]
    async with scripted_toolbox(tmp_path, kind, tools=listed, page_size=2) as tools:
        assert names(tools) == [f"peer__{name}" for name in own]
        for name in own:
            assert await answer(tools, f"peer__{name}") == f"{name} {{}}"
        assert "is not of type 'integer'" in await failure(tools, "peer__typeless", n="one")
    assert caplog.text.count("lists a tool without a name") == len(NAMELESS)
    assert "the inputSchema of 'array' describes no object" in caplog.text
