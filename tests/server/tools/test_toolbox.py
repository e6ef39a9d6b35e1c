import asyncio
import json

import pytest
from starlette.responses import JSONResponse

from agentfolder.folder.definition import ScriptTool
from agentfolder.folder.permissions import Permission
from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools import Toolbox, check_arguments
from agentfolder.server.tools.base import Tool, tool_spec
from agentfolder.server.tools.toolbox import MAX_RESULT_CHARACTERS
from tests.support.server.loopback import serving
from tests.support.server.toolboxes import SECRET, answer, failure, names, refusal, toolbox

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def check(schema, arguments):
    spec = ToolSpec(name="count", description="", parameters=schema)
    return check_arguments(spec, ToolCall(id="1", name="count", arguments=arguments))


def holding(run):
    return Toolbox([Tool(tool_spec("tool", ""), run)], gated=(), redact=Redactor([SECRET]))


def returning(text):
    async def run(*_):
        return ToolResult(text=text)

    return holding(run)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ('{"n": 1', "not valid JSON"),
        ('{"n": NaN}', "not valid JSON"),
        ('{"n": 1, "x": 1e999}', "not valid JSON"),
        ('{"n": 1, "x": "\\ud800"}', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ("[1]", "must be a JSON object"),
        ("", "'n' is a required property"),
        ('{"n": "1"}', "n: '1' is not of type 'integer'"),
        pytest.param(json.dumps({"n": "x" * 9999}), "is not of type 'integer'", id="long"),
    ],
)
def test_bad_arguments_are_explained_briefly(arguments, reason):
    result = check(COUNT, arguments)
    assert result.is_error and reason in result.text and len(result.text) < 400


def test_local_references_are_followed():
    schema = {"$defs": {"count": COUNT}, "properties": {"inner": {"$ref": "#/$defs/count"}}}
    assert check(schema, '{"inner": {"n": 1}}') == {"inner": {"n": 1}}
    assert "inner.n" in check(schema, '{"inner": {"n": []}}').text


async def test_a_remote_reference_is_never_fetched():
    asked = []

    async def app(scope, receive, send):
        asked.append(scope["path"])
        await JSONResponse(COUNT)(scope, receive, send)

    async with serving(app, lifespan="off") as port:
        schema = {"$ref": f"http://127.0.0.1:{port}/count.json"}
        assert await asyncio.to_thread(check, schema, "{}") == {}
    assert asked == []


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "nonsense"},
        {"$ref": "#"},
        {"properties": {"text": {"pattern": "^(a+)+$"}}},
        {"properties": {"text": {"oneOf": [{"pattern": "^a"}, {"pattern": "^b"}]}}},
        {"patternProperties": {"^(a+)+$": {}}, "additionalProperties": False},
        {
            "allOf": [
                {
                    "$schema": "http://json-schema.org/draft-07/schema#",
                    "propertyNames": {"pattern": "^(a+)+$"},
                }
            ]
        },
    ],
)
def test_a_broken_or_slow_schema_is_left_to_the_server_that_wrote_it(schema):
    arguments = {"text": "a" * 64 + "!", "a" * 64 + "!": 1}
    assert check(schema, json.dumps(arguments)) == arguments


def test_an_argument_may_be_called_pattern():
    assert check({"properties": {"pattern": {"type": "string"}}}, '{"pattern": 1}').is_error


async def test_a_fault_in_a_tool_shows_no_internals():
    async def run(*_):
        raise KeyError("/srv/internal.py")

    assert await failure(holding(run), "tool") == "The tool failed unexpectedly."


async def test_a_secret_across_the_cut_is_still_redacted():
    text = await answer(returning("x" * (MAX_RESULT_CHARACTERS - 10) + SECRET + "tail"), "tool")
    assert text.endswith("x[redacted]\n[cut: 4 more characters]")


@pytest.mark.parametrize("encode", [json.dumps, lambda value: json.dumps([json.dumps(value)])])
async def test_the_escapes_of_json_hide_no_secret(encode):
    async def run(*_):
        return ToolResult(text=encode({"key": f"is {secret}", "other": "é\n"}))

    secret = 'clé "of"\nthe\\server'
    tools = Toolbox([Tool(tool_spec("tool", ""), run)], gated=(), redact=Redactor([secret]))
    assert await answer(tools, "tool") == encode({"key": "is [redacted]", "other": "é\n"})


async def test_results_can_always_be_stored():
    assert await answer(returning("a\0b\udc80"), "tool") == "a\ufffdb?"


async def test_only_what_the_definition_names_is_offered(tmp_path):
    async with toolbox(tmp_path, builtin_tools=("ls", "ask_user", "bash")) as tools:
        assert names(tools) == ["ls", "ask_user"]
        assert await failure(tools, "bash", command="true") == "There is no tool named 'bash'."


async def test_a_gated_tool_is_offered_and_refused(tmp_path):
    async with toolbox(
        tmp_path, granted=[Permission.SHELL], builtin_tools=("bash",), gated_tools={"bash"}
    ) as tools:
        assert names(tools) == ["bash"]
        assert "confirmation" in await failure(tools, "bash", command=f"touch {tmp_path}/ran")
    assert not (tmp_path / "ran").exists()


async def test_a_script_cannot_take_the_name_of_a_built_in(tmp_path):
    error = await refusal(tmp_path, builtin_tools=("ls",), scripts=[ScriptTool("ls", "", "a.js")])
    assert (error.exit_code, error.findings[0].code) == (78, "ToolNameClash")
