"""How the claude-code format reads a map of MCP servers."""

import json

import pytest

from agentfolder.folder.context import LoadContext
from agentfolder.folder.formats.claude_code.mcp import read_servers
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.fields import json_fields
from agentfolder.folder.syntax.templates import with_defaults

HTTP = {"type": "http", "url": "https://docs.example.com/mcp"}
STDIO = {"type": "stdio", "command": "node"}


def read(servers, plugin=None, **options):
    context = LoadContext()
    fields = json_fields(context.at(".mcp.json"), json.dumps(servers, indent=1).encode())
    found = read_servers(fields, plugin=plugin, syntax=with_defaults, provided=["ROOT"], **options)
    return found, context


def warnings_of(context):
    assert not context.log.has_errors
    return [finding.code for finding in context.log.findings]


@pytest.mark.parametrize(
    ("plugin", "prefix"), [(None, "mcp__my_docs__"), ("a.b", "mcp__plugin_a_b_my_docs__")]
)
def test_tools_have_the_names_that_claude_code_gives_them(plugin, prefix):
    [server], context = read({"my docs": HTTP | {"timeout": 90_000}}, plugin)
    assert (server.tool_prefix, server.optional, server.call_seconds) == (prefix, True, 90)
    assert context.contents == [("mcpServer", "my docs", ".mcp.json")]


def test_the_second_of_two_servers_with_one_prefix_is_skipped():
    servers, context = read({"a b": HTTP, "a.b": HTTP})
    assert [server.name for server in servers] == ["a b"]
    assert warnings_of(context) == ["DuplicateName"]


def test_a_process_needs_its_permission_and_the_variables_that_are_not_provided():
    [server], context = read({"db": {"command": "${ROOT}/db", "args": ["${DB}", 5432]}})
    assert server.transport.inherits_environment
    assert [need.permission for need in context.permissions] == [Permission.MCP_STDIO]
    assert [(need.name, need.optional) for need in context.variables] == [("DB", True)]


def test_harmless_keys_give_no_finding():
    extra = {"description": "x", "comment": "x", "alwaysLoad": True, "disabled": False}
    extra["headers"] = {"Accept": "application/json, text/event-stream"}
    servers, context = read({"$schema": "x", "docs": HTTP | extra, "old": HTTP | {"type": "sse"}})
    assert [server.transport.legacy_sse for server in servers] == [False, True]
    assert warnings_of(context) == []


@pytest.mark.parametrize("extra", [{"header": {}}, {"timeout": 30}, {"disabled": True}])
def test_a_key_that_does_not_do_what_it_seems_to_is_a_warning(extra):
    [server], context = read({"docs": HTTP | extra})
    assert server.awaits is None
    assert len(warnings_of(context)) == 1


@pytest.mark.parametrize(
    ("server", "code", "words", "awaits"),
    [
        ({"url": HTTP["url"]}, "InvalidTransport", '"type": "http"', "url"),
        (HTTP | {"type": "ws"}, "InvalidTransport", "ws", "url"),
        ({}, "InvalidTransport", "command", "url"),
        (HTTP | {"url": "docs"}, "InvalidUrl", "https://", "url"),
        (STDIO | {"args": "a b"}, "WrongType", "args", "url"),
        (HTTP | {"url": ""}, "ServerUrlEmpty", "spec.mcp.servers.docs.url", "url"),
        (HTTP | {"url": "${URL}", "oauth": {}}, "ServerNeedsToken", "docs.headers", "headers"),
        (HTTP | {"headersHelper": "x"}, "ServerNeedsToken", "docs.headers", "headers"),
    ],
)
def test_a_skipped_server_has_a_warning_and_needs_nothing(server, code, words, awaits):
    [found], context = read({"docs": server})
    assert (warnings_of(context), found.awaits) == ([code], awaits)
    assert words in context.log.findings[0].message
    assert context.permissions == context.variables == context.contents == []


def test_a_token_in_the_file_takes_the_place_of_a_sign_in():
    headers = {"authorization": "Bearer ${TOKEN}"}
    [server], context = read({"docs": HTTP | {"oauth": {}, "headers": headers}})
    assert (server.awaits, warnings_of(context)) == (None, [])


def test_a_portable_process_starts_in_its_plugin():
    server = STDIO | {"command": "./bin/db", "args": ["${PLUGIN_DATA}/x"]}
    [found], context = read({"db": server}, portable=True)
    values = {"PLUGIN_ROOT": "/p", "PLUGIN_DATA": "/d"}
    command, [argument], _, _, directory = found.transport
    expanded = [each.expand(values) for each in (command, argument, directory)]
    assert expanded == ["/p/bin/db", "/d/x", "/p"]
    assert warnings_of(context) == context.variables == []


def test_a_portable_remote_server_reads_no_variable():
    [server], context = read({"docs": HTTP | {"headers": {"X-Team": "${TEAM}"}}}, portable=True)
    assert server.transport.headers["X-Team"].expand({"TEAM": "a"}) == "${TEAM}"
    assert warnings_of(context) == ["InvalidReference"]


@pytest.mark.parametrize(
    "server",
    [
        {"command": "node"},
        STDIO | {"command": "node server.js"},
        STDIO | {"command": "./../other/db"},
        STDIO | {"cwd": "/etc"},
        STDIO | {"env": {"PLUGIN_ROOT": "x"}},
        HTTP | {"timeout": 5000},
    ],
)
def test_a_portable_server_that_breaks_a_rule_is_skipped(server):
    [found], context = read({"db": server}, portable=True)
    assert (found.awaits, len(warnings_of(context))) == ("url", 1)
