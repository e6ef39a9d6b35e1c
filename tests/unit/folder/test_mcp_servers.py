"""`mcp.json`, and the rules on transports that every format shares."""

import pytest

from agentfolder.folder.requirements import Runtime
from agentfolder.folder.syntax.templates import VariableReference
from tests.support.inputs.folder_reports import (
    adam,
    brief,
    definition_of,
    found_in,
    markdown,
    permissions_of,
    report_of,
)


def folder(**server):
    return adam() | {"mcp.json": {"mcpServers": {"docs": server}}}


def remote(url="https://example.com/mcp", **keys):
    return folder(type="http", url=url, **keys)


def test_definition():
    (server,) = definition_of(remote(tools=["a"], optional=True, timeoutSecs=5)).mcp_servers
    assert (server.line, server.tool_prefix, server.allowed_tools) == (3, "docs__", ("a",))
    assert (server.optional, server.call_seconds, server.connect_seconds) == (True, 5, 30)


def test_a_tools_name_may_hold_dots_but_not_for_the_adam_image():
    prompt = markdown("name: a\ndescription: A\ntools: [docs__pages.search]")
    report = report_of(remote(tools=["pages.search"]) | {"instructions.md": prompt})
    assert brief(report.findings) == []
    assert report.definition.mcp_servers[0].allowed_tools == ("pages.search",)
    builtin, upstream = (
        report.requirements.unmet(runtime=runtime, granted=(), environment={}, model_given=True)
        for runtime in (Runtime.BUILTIN, Runtime.ADAM)
    )
    assert (brief(builtin), brief(upstream)) == ([], ["error RuntimeUnsupported mcp.json:7"])
    assert found_in(remote(tools=["pages.*"])) == ["error InvalidName mcp.json:7"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a${B}c", ("a", VariableReference("B"), "c")),
        ("${A:-x:-y}${B:-}", (VariableReference("A", "x:-y"), VariableReference("B", ""))),
        ("${A:-${B}}", (VariableReference("A", "${B"), "}")),
        ("$A ${1} ${x ${B} ${C", ("$A ${1} ${x ${B} ${C",)),
    ],
)
def test_references(text, parts):
    (server,) = definition_of(folder(command="x", args=[text])).mcp_servers
    assert server.transport.args[0].parts == parts


@pytest.mark.parametrize(
    ("url", "permissions"),
    [
        ("http://LOCALHOST:80/", set()),
        ("http://localhost.example.com/", {"mcp.allowInsecure"}),
        ("http://127.0.0.1.example.com/", {"mcp.allowInsecure"}),
        ("http://example.com#.localhost", {"mcp.allowInsecure"}),
        ("http://[::2]/", {"mcp.allowInsecure"}),
        ("http://docs.svc:${PORT:-80}/${P}", {"mcp.allowInsecure", "mcp.allowURLVars"}),
        ("http://${HOST}/", {"mcp.allowURLVars"}),
        ("${URL}", {"mcp.allowURLVars"}),
    ],
)
def test_permissions_for_a_url(url, permissions):
    assert (found_in(remote(url)), permissions_of(remote(url))) == ([], permissions)


@pytest.mark.parametrize(
    "url",
    [
        "http://a:99999",
        "http://a:b",
        "http://[::g]",
        "http://[1]",
        "http://a b",
        "https://${A}@b",
        "http://a\\.localhost",
    ],
)
def test_invalid_urls(url):
    assert found_in(remote(url)) == ["error InvalidUrl mcp.json:5"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (folder(command="x", type=None, url=None, tools=None), None),
        (folder(command="x", args=None), "error WrongType mcp.json:5"),
        (folder(command="x", args=["a", 1]), "error WrongType mcp.json:7"),
        (folder(command="x", env={"A": 1}), "error WrongType mcp.json:6"),
        (folder(command=["x"]), "error WrongType mcp.json:4"),
        (folder(command="x\0"), "error InvalidValue mcp.json:4"),
        (folder(command="x", env={"A=b": ""}), "error InvalidName mcp.json:6"),
        (folder(command="x", headers={"Accept": "${a b}"}), "warning MisplacedKey mcp.json:5"),
        (folder(command="x", baseUrl="a"), "warning UnknownKey mcp.json:5"),
        (folder(command="x", env={"API_KEY": "abc"}), "warning SecretInFile mcp.json:6"),
        (folder(command="x", env={"API_KEY": "$abc"}), "warning SecretInFile mcp.json:6"),
        (folder(command="x", env={"API_KEY": "${K}", "TOKEN": " "}), None),
        (remote("https://a/?api-key=abc"), "warning SecretInFile mcp.json:5"),
        (remote(headers={"X-A": "BASIC abc"}), "warning SecretInFile mcp.json:7"),
        (remote(headers={"X-A": "a\tb"}), None),
        (remote(headers={"mcp-session-id": "a"}), "error InvalidHeader mcp.json:7"),
        (adam() | {"mcp.json": {"servers": {"a": 1}}}, "warning UnknownKey mcp.json:2"),
        (adam() | {"mcp.json": {"mcpServers": None}}, "error WrongType mcp.json:2"),
        (adam() | {"mcp.json": {"mcpServers": {"a": []}}}, "error WrongType mcp.json:3"),
        (adam() | {"mcp.json": '{"mcpServers": {"a": {}, "a": {"command": "x"}}}'}, None),
        (
            adam() | {"mcp.json": '{"mcpServers": {"a": {"command": "x",\n"command": "y"}}}'},
            "error DuplicateKey mcp.json:2",
        ),
    ],
)
def test_one_rule_gives_one_finding(files, expected):
    assert found_in(files) == ([expected] if expected else [])


def test_keys_of_the_other_transport_need_no_variable():
    assert report_of(remote(args=["${A}"], env={"B": "${B}"})).requirements.variables == ()


def a3s_tool(keys):
    return {"instructions.md": "Hi.", "tools/a.md": markdown(f"kind: mcp\nname: a\n{keys}")}


def claude_server(**keys):
    return {"AGENTS.md": "Hi.", ".mcp.json": {"mcpServers": {"a": keys}}}


@pytest.mark.parametrize(
    ("files", "permission"),
    [
        (a3s_tool("transport: stdio\ncommand: x"), "mcp.allowStdio"),
        (a3s_tool("transport: {type: http, url: 'http://far/'}"), "mcp.allowInsecure"),
        (claude_server(command="x"), "mcp.allowStdio"),
        (claude_server(type="http", url="http://far/"), "mcp.allowInsecure"),
        (claude_server(type="http", url="${URL}"), "mcp.allowURLVars"),
        ({"a.json": {"mcpServers": {"a": {"command": "x"}}}}, "mcp.allowStdio"),
    ],
)
def test_permissions_hold_in_every_format(files, permission):
    assert permissions_of(files) == {permission}


def test_a_bearer_header_whose_variable_was_blanked_is_named():
    (finding,) = report_of(remote(headers={"Authorization": "Bearer "})).findings
    assert (finding.severity, finding.code) == ("warning", "InvalidHeader")
