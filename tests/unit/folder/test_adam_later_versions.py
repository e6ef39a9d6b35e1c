"""What later versions of adam added is accepted, checked, and flagged for each runtime."""

import pytest

from tests.support.inputs.folder_reports import adam, for_runtime, found_in, markdown, report_of

MODE = markdown("description: D\ndefault: true")
COMMAND = markdown("description: D")


def server(name="docs", **keys):
    return adam() | {"mcp.json": {"mcpServers": {name: {**keys, "command": "x"}}}}


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (adam("retry: {attempts: 2}"), "instructions.md:4"),
        (adam("limits: {commandCpu: 2}"), "instructions.md:4"),
        (adam("card: {extended: {description: More}}"), "instructions.md:4"),
        (adam("tools: [plan_add]"), "instructions.md:4"),
        (server(files=True), "mcp.json:4"),
        (adam() | {"commands/a.md": COMMAND}, "commands"),
        (adam() | {"modes/a.md": MODE}, "modes"),
    ],
)
def test_what_the_built_in_runtime_lacks(files, place):
    report = report_of(files)
    assert report.findings == ()
    assert for_runtime(report, "builtin") == [f"warning NoEffect {place}"]
    assert for_runtime(report, "adam") == [f"warning RuntimeMayDiffer {place}"]


@pytest.mark.parametrize(
    "files",
    [
        server(optional=True),
        server(timeoutSecs=5),
        adam("limits: {max_output_tokens: 0}"),
        adam() | {"schedules/a.md": markdown("after: 5m")},
        adam() | {"subagents/a.md": markdown("description: D\na2a: http://far/card")},
    ],
)
def test_what_only_the_adam_image_may_lack(files):
    report = report_of(files)
    assert (report.findings, for_runtime(report, "builtin")) == ((), [])
    assert len(for_runtime(report, "adam")) == 1


def test_plugins_stop_the_adam_image():
    findings = for_runtime(report_of(adam("plugins: [a]")), "adam")
    assert "error RuntimeUnsupported instructions.md:4" in findings


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (adam("tools_loading: slow"), "error InvalidValue instructions.md:4"),
        (adam(f"references: {[0] * 17}"), "error InvalidValue instructions.md:4"),
        (adam("limits: {maxParallel: 33}"), "error InvalidValue instructions.md:4"),
        (adam("files: yes"), "error WrongType instructions.md:4"),
        (server(timeoutSecs=0), "error InvalidValue mcp.json:4"),
        (server(optional="true"), "error WrongType mcp.json:4"),
        (server(when={"keywords": []}), "error InvalidValue mcp.json:5"),
        (server("Docs", when={"keywords": ["a"]}), "error InvalidName mcp.json:3"),
        (server("load"), "warning ReservedName mcp.json:3"),
        (
            adam() | {"subagents/subagent_list.md": COMMAND},
            "warning ReservedName subagents/subagent_list.md",
        ),
        ({"commands/A.md": COMMAND}, "error InvalidName commands/A.md"),
        ({"commands/a.md": "Do it."}, "error MissingKey commands/a.md:1"),
        (
            {"commands/a.md": markdown(f"description: {'x' * 201}")},
            "error InvalidValue commands/a.md:2",
        ),
        ({"commands/a.md": markdown("description: D", "")}, "error EmptyPrompt commands/a.md:4"),
        ({"commands/a.md": COMMAND + "!`date`"}, "error ShellInCommand commands/a.md:5"),
        ({"commands/a.md": COMMAND + "x" * 33_000}, "error FileTooLarge commands/a.md:4"),
        ({"modes/a.md": MODE + "x" * 41_000}, "error FileTooLarge modes/a.md"),
        ({f"commands/c{n}.md": COMMAND for n in range(51)}, "error InvalidValue commands"),
        ({"modes/a.md": COMMAND}, "error MissingKey modes"),
        ({"modes/a.md": MODE, "modes/b.md": MODE}, "error InvalidValue modes/b.md:3"),
        ({"modes/a.md": MODE.replace("D", "D\npermission: a")}, "error MisplacedKey modes/a.md:3"),
    ],
)
def test_their_own_rules(files, expected):
    assert found_in(adam() | files) == [expected]
