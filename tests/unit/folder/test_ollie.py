"""The ollie format."""

import pytest

from tests.support.inputs.folder_reports import definition_of, found_in, permissions_of, report_of


def ollie(**keys):
    return {"agents/a.json": keys}


@pytest.mark.parametrize(
    ("prompt", "text", "commands"),
    [
        (" For $WHO${GONE}, $5. ", "For you, $5.", ()),
        ("!date\nis text", "!date\nis text", ()),
        (" !echo $WHO", "", ("echo $WHO",)),
        (["a", " ", "b"], "", ("a", "b")),
        ("prompts/role.md", "From $A file.", ()),
        ("$OLLIE_PROMPTS_PATH/role.md", "From $A file.", ()),
        ("${OLLIE_CFG_PATH}/prompts/role.md", "From $A file.", ()),
        ("near.md", "Near.", ()),
        ("/etc/passwd", "/etc/passwd", ()),
    ],
)
def test_prompt(prompt, text, commands):
    prompts = {"prompts/role.md": "From $A file.\n", "agents/near.md": "Near."}
    agent = definition_of(ollie(prompt=prompt) | prompts)
    assert (agent.prompt.expand({"WHO": "you"}), agent.prompt_commands) == (text, commands)
    assert permissions_of(ollie(prompt=prompt)) == ({"allowShell"} if commands else set())


def test_hooks_under_old_and_new_names():
    agent = definition_of(ollie(hooks={"preTurn": "a", "userPromptSubmit": ["b"], "stop": "c"}))
    assert agent.hooks == {"preTurn": ("a", "b"), "postTurn": ("c",)}


def test_hooks_that_never_run_need_no_shell():
    assert permissions_of(ollie(hooks={"preTurn": [], "onBoot": "a"})) == set()


def test_the_shell_tool_is_gated_unless_trusted():
    assert definition_of(ollie()).gated_tools == {"execute_code"}
    trusted = definition_of(ollie(trustedTools=["execute_code"]))
    assert (trusted.builtin_tools, trusted.gated_tools) == (("execute_code",), set())


def test_tools_false_offers_none():
    agent = definition_of(ollie(tools=False, mcpServers={"a": {"command": "x"}}))
    assert (agent.builtin_tools, agent.mcp_servers) == ((), ())


def test_generation_and_limits():
    agent = definition_of(
        ollie(
            temperature=0,
            topK=0,
            reasoning=9,
            maxTokens=5,
            responseFormat="text",
            stop=["x"],
            maxSteps=8,
        )
    )
    assert agent.generation == {
        "temperature": 0,
        "thinking_budget": 9,
        "max_tokens": 5,
        "response_format": {"type": "text"},
        "stop": ["x"],
    }
    assert agent.limits == (8, None, None, 100_000, "wrap_up", "compact", True)
    assert definition_of(ollie(maxSteps=0)).limits.max_turns is None


def test_servers_expand_only_their_env_and_need_no_variable():
    server = {"command": "x", "args": ["$A"], "env": {"TOKEN": "$A"}}
    report = report_of(ollie(mcpServers={"on": server, "off": server | {"disabled": True}}))
    (on,) = report.definition.mcp_servers
    assert (on.optional, on.tool_prefix, on.transport.inherits_environment) == (True, "", True)
    assert [t.expand({"A": "a"}) for t in (*on.transport.args, on.transport.env["TOKEN"])] == [
        "$A",
        "a",
    ]
    assert (report.requirements.variables, report.findings) == ((), ())


def test_default_is_chosen_without_an_entry():
    files = {"coding.json": {}, "default.json": {}}
    assert (report_of(files).name, report_of(files, entry="coding").name) == ("default", "coding")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"prompt": "gone.md"}, "warning FileMissing agents/a.json:2"),
        ({"prompt": 5}, "error WrongType agents/a.json:2"),
        ({"maxSteps": 1.5}, "error WrongType agents/a.json:2"),
        ({"topP": "1"}, "error WrongType agents/a.json:2"),
        ({"stop": "x"}, "error WrongType agents/a.json:2"),
        ({"hooks": {"preTool": {}}}, "error WrongType agents/a.json:3"),
        ({"hooks": {"preTool": "\0"}}, "error InvalidValue agents/a.json:3"),
        ({"hooks": {"pretool": "x"}}, "warning UnknownKey agents/a.json:3"),
        ({"mcpServers": {"a": {}}}, "warning InvalidTransport agents/a.json:3"),
    ],
)
def test_one_rule_gives_one_finding(keys, expected):
    assert found_in(ollie(**keys)) == [expected]
