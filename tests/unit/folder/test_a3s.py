"""The a3s format: `agent.acl`, tools and skills."""

import pytest

from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import ScriptTool, Skill
from agentfolder.folder.formats.a3s.acl import Call, parse_acl
from tests.support.inputs.folder_reports import (
    definition_of,
    for_runtime,
    found_in,
    markdown,
    report_of,
)

MODEL = 'default_model = "lab/small"\nproviders "lab" {{\n{}\nmodels "small" {{ {} }} }}'
KEY = 'api_key = env("KEY")'


def a3s(acl="", **files):
    return {"instructions.md": "Watch {the} queue.\n", "agent.acl": acl, **files}


def tool(keys, name="a"):
    return a3s() | {f"tools/{name}.md": markdown(keys)}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"a\n\"\\ \q # ${"', 'a\n"\\ \\q # ${'),
        (r"'a\'\n'", "a'\\n"),
        ("-1.5e2 / comment", -150.0),
        ("bare_name", "bare_name"),
        ("1 a = null", None),
        ("[true, 'x'\n[2],]", [True, "x", [2.0]]),
        ("env('A', 1)", Call("env", ["A", 1.0])),
    ],
)
def test_acl_values(written, value):
    assert parse_acl(LoadContext().at("agent.acl"), f"a: {written}").attributes["a"].value == value


@pytest.mark.parametrize(
    ("acl", "expected"),
    [
        ("queue { 1 + 2, ] stray a = 1; }", None),
        ("\na = 1 + 2", "error InvalidAcl agent.acl:2"),
        ("/* a\nb */", "error InvalidAcl agent.acl:2"),
        ("max-rounds = 1", "error InvalidAcl agent.acl:1"),
        ("a = [1\nb = 2", "error InvalidAcl agent.acl:1"),
        ("a =", "error InvalidAcl agent.acl:1"),
        ("a {}\n}", "error InvalidAcl agent.acl:2"),
        ('a = "open\nb = 1', "warning InvalidAcl agent.acl:1"),
        ("a {" * 64, None),
        ("a {" * 65, "error TooComplex agent.acl:1"),
        pytest.param(f"a = [{'1 ' * 10_001}]", "error TooComplex agent.acl:1", id="long list"),
        pytest.param(f"a = '{'x' * 262_144}'", "error TooComplex agent.acl:1", id="long string"),
        ("providers {}", "error MissingKey agent.acl:1"),
        ('providers "a" {\nmodels {} }', "error MissingKey agent.acl:2"),
        ('default_model = "small"', "error InvalidModel agent.acl:1"),
        ('default_model = "lab/small"', "error InvalidModel agent.acl:1"),
        ("default_model = 5 max_tool_rounds = 1e999", None),
        (MODEL.format("", ""), "error MissingKey agent.acl:2"),
        (MODEL.format('apiKey = env("sk-1")', ""), "error InvalidReference agent.acl:3"),
        (MODEL.format('apiKey = "abc"', ""), "warning SecretInFile agent.acl:3"),
        (MODEL.format('apiKey = env("A", "b")', ""), "warning InvalidReference agent.acl:3"),
        (MODEL.format(f'{KEY} base_url = "llm:80"', ""), "error InvalidUrl agent.acl:3"),
    ],
)
def test_acl_rules(acl, expected):
    assert found_in(a3s(acl)) == ([expected] if expected else [])


def test_the_model_overrides_its_provider_and_only_it_needs_variables():
    acl = MODEL.format(
        f'{KEY} baseUrl = "http://llm"', 'apiKey = env("OWN") limit = { output = 9 }'
    )
    report = report_of(
        a3s(f'{acl}\nproviders "b" {{ {KEY} }} max_tool_rounds = 3 thinking_budget = 7')
    )
    agent, needs = report.definition, report.requirements
    assert (agent.model.name, agent.model.api) == ("small", "openai")
    assert (agent.model.base_url.expand({}), agent.model.api_key.expand({"OWN": "k"})) == (
        "http://llm",
        "k",
    )
    assert (agent.limits[:3], agent.generation) == ((3, None, 9), {"thinking_budget": 7})
    assert (needs.names_model, [need.name for need in needs.model_variables]) == (True, ["OWN"])
    assert needs.permissions == ()


def test_the_provider_chooses_the_api():
    model = definition_of(a3s(MODEL.format(KEY, "").replace("lab", "claude"))).model
    assert (model.api, model.base_url) == ("anthropic", None)


def test_instructions_are_a_role_inside_the_harness():
    report = report_of(a3s(), default_name="watcher")
    prompt = report.definition.prompt.expand({})
    assert "## Your role\n\nWatch {the} queue.\n\n## Rules" in prompt
    assert (report.name, report.requirements.names_model) == ("watcher", False)
    assert report.definition.builtin_tools == (
        "read",
        "write",
        "edit",
        "ls",
        "glob",
        "grep",
        "bash",
    )


def test_the_later_generation_gets_one_finding_that_says_so():
    files = a3s('\nagent { model = "p/m" }') | {"tools/a.md": markdown("command: x")}
    (finding,) = report_of(files).findings
    assert (finding.code, finding.line, "9.1" in finding.message) == ("UnsupportedVersion", 2, True)


def test_harness_settings_have_no_effect():
    assert for_runtime(report_of(a3s("storage_backend = file\nqueue {}")), "builtin") == [
        "warning NoEffect agent.acl:1",
        "warning NoEffect agent.acl:2",
    ]


def test_skills():
    files = a3s('skill_dirs = ["./more", "skills", "../outside"]') | {
        "skills/a.md": markdown("description: Old."),
        "skills/deep/b/SKILL.md": markdown("description: B."),
        "skills/deep/b/notes.md": "Notes.",
        "skills/hidden.md": markdown("disable-model-invocation: true"),
        "skills/odd.md": markdown("kind: odd"),
        "more/z.md": markdown("name: a\ndescription: New."),
    }
    assert definition_of(files).skills == (
        Skill("a", "New.", "Answer."),
        Skill("b", "B.", "Answer.", {"notes.md": b"Notes."}),
    )
    assert found_in(files) == [
        "warning DuplicateName more/z.md",
        "warning InvalidValue skills/odd.md:2",
    ]


def test_a_script():
    files = tool(
        "kind: script\npath: ./s/a.js\nallowed_tools: [task, program]\nlimits: {maxToolCalls: 2}"
    )
    assert definition_of(files | {"s/a.js": "run"}).scripts == (
        ScriptTool("a", "Answer.", "s/a.js", b"run", ("task",), 600_000, 2),
    )


def test_an_mcp_tool():
    files = tool("kind: mcp\nname: d\ntransport: http\nurl: https://a/\ntool_timeout_secs: 5")
    (server,) = definition_of(files).mcp_servers
    assert (server.tool_prefix, server.call_seconds, server.transport.legacy_sse) == (
        "mcp__d__",
        5,
        True,
    )


def test_a_server_that_is_turned_off_needs_nothing():
    report = report_of(tool("kind: mcp\nname: d\ntransport: stdio\ncommand: ${X}\nenabled: false"))
    assert (report.definition.mcp_servers, report.requirements[:2]) == ((), ((), ()))


SCRIPT = "kind: script\npath: a.js"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (a3s() | {"tools/a.md": "Text."}, "error InvalidFrontmatter tools/a.md:1"),
        (a3s() | {"tools/deeper/a.md": "Text."}, "warning FileIgnored tools/deeper/a.md"),
        (tool("kind: http"), "error InvalidValue tools/a.md:2"),
        (tool("kind: mcp\nname: a"), "error MissingKey tools/a.md:1"),
        (tool("kind: mcp\nname: a\ntransport: stdio"), "error MissingKey tools/a.md:1"),
        (tool("kind: mcp\nname: a\ntransport: sse"), "error InvalidTransport tools/a.md:4"),
        (tool("kind: script"), "error MissingKey tools/a.md:1"),
        (tool("kind: script\npath: ../a.js"), "error InvalidValue tools/a.md:3"),
        (tool("kind: script\npath: /a.mjs"), "error InvalidValue tools/a.md:3"),
        (tool(f"{SCRIPT}\nlimits: {{maxToolCalls: 0}}"), "error InvalidValue tools/a.md:4"),
        (tool(SCRIPT, "grep"), "error DuplicateName tools/grep.md:1"),
        (tool(SCRIPT, "a b"), "error InvalidName tools/a b.md:1"),
        (tool(SCRIPT) | tool(f"{SCRIPT}\nname: a", "b"), "error DuplicateName tools/b.md:4"),
        (tool(SCRIPT) | {"a.js": "eval(x)"}, "warning ToolUnavailable a.js"),
    ],
)
def test_tool_rules(files, expected):
    assert found_in(files) == ([expected] if expected else [])


def test_a_comment_does_not_hide_a_file_whose_lines_end_in_cr():
    (finding,) = report_of(a3s("# Settings\rmax_tool_rounds = 3\r")).findings
    assert (finding.severity, finding.code) == ("error", "InvalidEncoding")
