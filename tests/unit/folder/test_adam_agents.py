"""Frontmatter, prompts, tools, skills and subagents of the adam format."""

import pytest

from agentfolder.folder.definition import Card, CardSkill, RemoteAgent, RunLimits, Skill
from tests.support.inputs.folder_reports import adam, definition_of, found_in, markdown, report_of

URL = "https://mcp.example.com/mcp"
LISTED = {"mcpServers": {"docs": {"type": "http", "url": URL, "tools": ["search", "fetch"]}}}
OPEN = {"mcpServers": {"docs": {"type": "http", "url": URL}}}


def sub(frontmatter=""):
    """Extra frontmatter starts on line 3."""
    return markdown(f"description: Helps.\n{frontmatter}")


def test_the_prompt_is_the_body_then_its_parts():
    parts = {
        "b.md": "\n\n  B {{x}}\n",
        "README.md": "R",
        "a.md": " ",
        "a.test.md": "T",
        "c/d.md": "D",
    }
    files = adam("vars: {x: '{{y}}'}", "\n {{\nx }} {{{{z}} }}")
    files |= {f"instructions/{name}": text for name, text in parts.items()}
    assert definition_of(files).prompt.expand({}) == " {{y}} {{z}} }}\n\nR\n\n  B {{y}}"


def test_defaults():
    agent = definition_of(adam())
    assert (agent.card, agent.limits) == (Card("desk", "Answers questions."), RunLimits())
    assert (agent.model_alias, agent.tool_selection) == (None, None)
    assert agent.builtin_tools == ("ask_user", "show", "ui_catalog")


def test_card_limits_and_model():
    agent = definition_of(
        adam(
            "model: inherit\nmaxTurns: 7\nlimits: {maxOutputTokens: 0, max_history_tokens: 0}\n"
            "card: {name: D, description: E, skills: [{id: '', name: n, description: d, "
            "tags: [1]}]}"
        )
    )
    assert agent.card == Card("D", "E", (CardSkill("", "n", "d", ("1",)),))
    assert agent.limits == RunLimits(7, 200, None, None, output_limit_is_default=False)
    assert agent.model_alias is None


@pytest.mark.parametrize(
    ("tools", "builtin", "selection"),
    [
        ("[]", (), ()),
        ("''", (), ()),
        ("' show, ,docs__fetch'", ("show",), ("show", "docs__fetch")),
        ("[nope, '*']", ("ask_user", "show", "ui_catalog"), None),
        ("['*s*r*']", ("ask_user",), ("*s*r*",)),
        ("[show, plan_work, plan_*]", ("show",), ("show",)),
    ],
)
def test_tool_selection(tools, builtin, selection):
    agent = definition_of(adam(f"tools: {tools}") | {"mcp.json": LISTED})
    assert (agent.builtin_tools, agent.tool_selection) == (builtin, selection)


@pytest.mark.parametrize(
    ("item", "valid"),
    [
        *[("docs__x", True), ("do*", True), ("*x", True), ("docs_*", True), ("docs__a*b", True)],
        *[
            ("docs__", False),
            ("docs", False),
            ("doc__*", False),
            ("sho?", False),
            ("show*w", False),
        ],
    ],
)
def test_what_a_server_without_allow_list_could_offer(item, valid):
    assert report_of(adam(f"tools: ['{item}']") | {"mcp.json": OPEN}).valid == valid


@pytest.mark.parametrize(
    ("item", "fix"),
    [
        ("SHOW", 'did you mean "show"?'),
        ("catalog", 'did you mean "ui_catalog"?'),
        ("search", 'did you mean "docs__search"?'),
        ("shxx", "own mcp.json"),
        ("load_skill", "remove it from tools"),
    ],
)
def test_suggestions(item, fix):
    assert (
        report_of(adam(f"tools: [{item}]") | {"mcp.json": LISTED}).findings[0].message.endswith(fix)
    )


@pytest.mark.parametrize("tools", ["'*'", "[ask_user, show]", "[ask_*, show]"])
def test_a_subagent_never_gets_ask_user(tools):
    files = adam() | {"subagents/a.md": sub(f"tools: {tools}")}
    (agent,) = definition_of(files).subagents
    assert "show" in agent.builtin_tools
    assert "ask_user" not in agent.builtin_tools
    assert agent.tool_selection in (None, ("show",))
    assert "warning ToolUnavailable subagents/a.md:3" in found_in(files)


def test_subagents_nest_and_inherit_nothing():
    files = adam() | {
        "mcp.json": LISTED,
        "subagents/a/instructions.md": sub("name: first"),
        "subagents/a/subagents/b.agent.md": sub(),
        "subagents/far.md": sub(f"a2a: {URL}\nauth: 'bearer: FAR '"),
    }
    root = definition_of(files)
    (first,) = root.subagents
    assert (first.name, first.subagents[0].name) == ("first", "b")
    assert (first.tool_selection, first.builtin_tools, first.mcp_servers) == ((), (), ())
    remote = RemoteAgent("far", "Helps.\n\nAnswer.", "subagents/far.md", 3, URL, "FAR")
    assert root.remote_agents == (remote,)


def test_skills():
    files = adam("skills: a, b\npreload_skills: [b]") | {
        "skills/a/SKILL.md": markdown("name: a\ndescription: Does a."),
        "skills/a/README.md": b"\xff",
        "skills/a/.hidden/x": "",
        "skills/b.md": "## Does b\nSteps.",
        "skills/c.md": sub(),
    }
    assert definition_of(files).skills == (
        Skill("a", "Does a.", "Answer.", {"README.md": b"\xff"}),
        Skill("b", "Does b", "## Does b\nSteps.", preloaded=True),
    )


def test_resources_of_exactly_one_mebibyte_pass():
    files = {f"skills/a/{name}": bytes(1 << 19) for name in "xy"}
    assert found_in(adam() | files | {"skills/a/SKILL.md": sub("name: a")}) == []


def test_names_that_are_passed_over_in_silence():
    paths = [
        ".x",
        "a.test.md",
        "__tests__/a",
        "ReadMe.md",
        "skills/README.md",
    ]
    paths += ["subagents/__tests__/a.md", "schedules/README.md"]
    assert found_in(adam() | dict.fromkeys(paths, "{{")) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (adam(body="x" * 30_000), None),
        (adam(body="x" * 30_001), "warning LongPrompt instructions.md"),
        (adam(body="") | {"instructions/a.md": "A"}, None),
        (adam("limits:\n  max_turns: 1\n  maxTurns: 1"), "error DuplicateKey instructions.md:6"),
        (adam("maxTurns: 1\nlimits: {maxTurns: 1}"), None),
        (adam("card:\n  token: x"), "warning UnknownKey instructions.md:5"),
        (adam("tools: [ask*]"), "warning InvalidName instructions.md:4"),
        (adam("skills: all"), None),
        (adam("skills: [all]"), "error UnknownSkill instructions.md:4"),
        (adam("preload_skills: [a]"), "error UnknownSkill instructions.md:4"),
        (adam("vars: {x: a}", "Hi {{x"), "error InvalidPlaceholder instructions.md:6"),
        (adam("vars: [x]", "{{x}}"), "error WrongType instructions.md:4"),
        (adam("tools: [docs__a]") | {"mcp.json": "{"}, "error InvalidJson mcp.json:1"),
        (adam("skills: [a]") | {"skills/a.md": "---"}, "error InvalidFrontmatter skills/a.md:1"),
        (adam() | {"skills": ""}, "warning FileIgnored skills"),
        (adam() | {"mcp.json/a": ""}, "warning FileIgnored mcp.json"),
        (adam() | {"skills/A_b.md": sub("name: A_b")}, "warning InvalidName skills/A_b.md:3"),
        (adam() | {"skills/a.md": sub("license: [a]")}, "error WrongType skills/a.md:3"),
        (
            adam() | {"skills/a.md": sub(f"compatibility: {'x' * 501}")},
            "warning InvalidValue skills/a.md:3",
        ),
        (
            adam() | {"skills/a.md": markdown(f"description: {'x' * 1025}")},
            "warning InvalidValue skills/a.md:2",
        ),
        (
            adam() | {"skills/a/SKILL.md": sub("name: a"), f"skills/a/{'d/' * 9}f": ""},
            f"warning FileIgnored skills/a/{'d/' * 9}f",
        ),
        (adam() | {"subagents/Any Name.md": sub("name: a")}, None),
        (adam() | {"subagents/a.md": sub("name: A B")}, "warning InvalidName subagents/a.md:3"),
        (adam() | {"subagents/a.md": sub("token: x")}, "error SecretInFile subagents/a.md:3"),
        (
            adam() | {"mcp.json": LISTED, "subagents/a.md": sub("tools: docs__search")},
            "error UnknownTool subagents/a.md:3",
        ),
        (adam("tools: [a]") | {"subagents/a.md": sub()}, "error UnknownTool instructions.md:4"),
        (adam("tools: []") | {"subagents/show.md": sub()}, None),
        (adam() | {"subagents/load_skill.md": sub()}, None),
        (
            adam() | {"subagents/load_skill.md": sub(), "skills/a.md": sub()},
            "error DuplicateName subagents/load_skill.md",
        ),
        (
            adam() | {"subagents/docs__fetch.md": sub(), "mcp.json": LISTED},
            "error DuplicateName subagents/docs__fetch.md",
        ),
        (
            adam() | {"subagents/a/instructions.md": sub(), "subagents/a/schedules/x.md": "---"},
            "warning FileIgnored subagents/a/schedules",
        ),
        ({"agents/Desk/instructions.md": sub()}, "error InvalidName agents/Desk/instructions.md:1"),
        ({"agents/a/instructions.md": sub(), "agents/b/x": ""}, "warning FileIgnored agents/b"),
        ({"agents/notes.md": ""}, "error FileMissing agents"),
    ],
)
def test_one_rule_gives_one_finding(files, expected):
    assert found_in(files) == ([expected] if expected else [])


def test_files_beside_broken_instructions_are_still_checked():
    files = {"instructions.md": "---", "mcp.json": "[]", "subagents/a.md": "", "skills/a.md": ""}
    assert {finding.path for finding in report_of(files).findings} == set(files)
