"""Encodings, line endings, file names and pasted text, as editors leave them."""

import pytest

from tests.support.inputs.folder_reports import HEAD, adam, markdown, report_of

SKILL = markdown("name: a\ndescription: Does it.")
FOLDERS = {
    "adam": adam(body="One.\nTwo.") | {"mcp.json": "{\n}", "skills/a/SKILL.md": SKILL},
    "a3s": {
        "instructions.md": "One.\nTwo.",
        "agent.acl": "max_tool_rounds = 3\n",
        "schedules/a.md": markdown("cron: '@daily'"),
    },
    "claude": {"AGENTS.md": "One.\nTwo.", ".mcp.json": "{\n}", ".claude/skills/a/SKILL.md": SKILL},
    "ollie": {"desk.json": '{\n"prompt": "One."\n}'},
    "gibson": {
        "component.yaml": "apiVersion: component.gibson.zeroroot.ai/v1\nkind: agent\n"
        "metadata: {name: desk}\n"
    },
}
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", "._a.md", "._a.json", "__MACOSX/a.md")


@pytest.mark.parametrize("files", FOLDERS.values(), ids=FOLDERS)
def test_bom_crlf_and_litter_give_the_clean_result(files):
    saved = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    saved |= {path[: path.rfind("/") + 1] + name: b"\0\xff" for path in files for name in LITTER}
    clean = report_of(files)
    assert clean.findings == ()
    assert report_of(saved)._replace(digest=clean.digest) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("format", FOLDERS)
def test_a_wide_encoding_is_named(format, encoding):
    report = report_of({path: text.encode(encoding) for path, text in FOLDERS[format].items()})
    assert (report.format, report.valid) == (format, False)
    assert [finding.path for finding in report.findings] == sorted(FOLDERS[format])
    assert all(encoding[:6].upper() in finding.message for finding in report.findings)


def mcp(text):
    return adam() | {"mcp.json": text}


@pytest.mark.parametrize(
    ("files", "place", "cause"),
    [
        (adam("model: Orders: and more"), "instructions.md:4", "unquoted colon"),
        (adam("limits:\n\tmax_turns: 3"), "instructions.md:5", "tab"),
        (adam("model: a\n\tb"), "instructions.md:5", "tab"),
        (adam("model: “Orders: more”"), "instructions.md:4", "smart"),
        (adam("model: “large”"), "instructions.md:4", "smart"),
        (adam('model: "large”\nvars: {}'), "instructions.md:4", "smart"),
        (adam('model: "large\nvars: {}'), "instructions.md:4", "never closed"),
        (adam('model: "C:\\users"'), "instructions.md:4", "backslash"),
        (adam("tools: [show\nmodel: a"), "instructions.md:4", "never closed"),
        (adam("tools: *"), "instructions.md:4", "double quotes"),
        (adam("model:large\nvars: {}"), "instructions.md:4", "colon and a space"),
        (adam("model: {{shop}}"), "instructions.md:4", "double quotes"),
        (adam("model: a\x07"), "instructions.md:4", "control character"),
        (
            {"instructions.md": markdown("name: “desk”\ndescription: A")},
            "instructions.md:2",
            "smart",
        ),
        ({"instructions.md": "\n" + markdown(HEAD)}, "instructions.md:1", "blank line"),
        ({"instructions.md": " " + markdown(HEAD)}, "instructions.md:1", "space"),
        ({"instructions.md": "—" + markdown(HEAD)[3:]}, "instructions.md:1", "three plain hyphens"),
        ({"instructions.md": markdown(HEAD)[4:]}, "instructions.md:1", "add that line"),
        ({"instructions.md": markdown(HEAD).replace("\n", "\r")}, "instructions.md:1", "not CR"),
        (adam() | {"skills/a/SKILL.md": "\n" + SKILL}, "skills/a/SKILL.md:1", "blank line"),
        (adam() | {"instructions/a.md": b"ok\ncaf\xe9"}, "instructions/a.md:2", "Windows-1252"),
        (mcp('{\n"mcpServers": {},\n}'), "mcp.json:2", "trailing comma"),
        (mcp('{\n// none\n"mcpServers": {}}'), "mcp.json:2", "comment"),
        (mcp("{\n“mcpServers”: {}}"), "mcp.json:2", "smart"),
        (mcp('{\n"mcpServers”: {}}'), "mcp.json:2", "smart"),
        (mcp("{\n'mcpServers': {}}"), "mcp.json:2", "single quotes"),
        (mcp('{\n\xa0"mcpServers": {}}'), "mcp.json:2", "non-breaking"),
        (mcp('{\n"a": "C:\\users"}'), "mcp.json:2", "escape"),
        (mcp('{\n"a": "\\ud800"}'), "mcp.json:2", "escape"),
        (mcp('{\n"mcpServers": {}\n\n'), "mcp.json:2", "ends too early"),
        (mcp("```json\n{}\n```"), "mcp.json:1", "code fence"),
        ({"instructions.md": f"```md\n{markdown(HEAD)}```"}, "instructions.md:1", "code fence"),
        (adam("model:\xa0large\nvars: {}"), "instructions.md:4", "non-breaking"),
        (mcp(""), "mcp.json:1", "empty"),
        ({"agent/Instructions.md": markdown(HEAD)}, "agent", 'rename "Instructions.md"'),
        ({"instructions.md.txt": markdown(HEAD)}, ".", 'rename "instructions.md.txt"'),
        (adam() | {"skills/a/skill.md": SKILL}, "skills/a/skill.md", "exactly SKILL.md"),
        (adam() | {"skills/a.md.txt": SKILL}, "skills/a.md.txt", "exactly .md"),
        (adam() | {"subagents/a.MD": SKILL}, "subagents/a.MD", "exactly .md"),
        (adam() | {"MCP.json": "{}"}, "MCP.json", 'did you mean "mcp.json"'),
    ],
)
def test_one_slip_in_an_adam_folder_is_one_finding_that_names_it(files, place, cause):
    report = report_of(files)
    (finding,) = report.findings
    assert (report.format, finding.place) == ("adam", place)
    assert cause in finding.message


@pytest.mark.parametrize(
    ("files", "format", "cause"),
    [
        ({"CLAUDE.md": "Hi.", "knowledge/a.md": "A."}, "claude", 'rename "CLAUDE.md"'),
        ({".claude/agents/a/agents.md": "Hi."}, "claude", 'rename "agents.md"'),
        ({"AGENTS.md": "Hi.", ".claude/skills/a/skill.md": SKILL}, "claude", "exactly SKILL.md"),
        (
            {"AGENTS.md": "Hi.", ".claude/skills/a/SKILL.md": SKILL.replace("\n", "\r")},
            "claude",
            "not CR",
        ),
        ({"AGENTS.md": "Hi.", "mcp.json": "{}"}, "claude", "rename it to .mcp.json"),
        ({"AGENTS.md": "Hi.", "Knowledge/a.md": ""}, "claude", "exactly knowledge"),
        ({"Instructions.md": "Hi."}, "a3s", 'rename "Instructions.md"'),
        ({"instructions.md": "Hi.", "agent.acl.txt": ""}, "a3s", "exactly agent.acl"),
        ({"instructions.md": "Hi.", "agent.acl": "a = “b”"}, "a3s", "smart"),
        (
            {"instructions.md": "Hi.", "schedules/a.md": markdown("cron: “0 9 * * *”")},
            "a3s",
            "smart",
        ),
        ({"desk.json": '{"prompt": "Hi.",}'}, "ollie", "trailing comma"),
        ({"desk.json.txt": "{}"}, "ollie", 'rename "desk.json.txt"'),
    ],
)
def test_one_slip_in_another_format(files, format, cause):
    report = report_of(files)
    (finding,) = report.findings
    assert report.format == format
    assert cause in finding.message


def test_a_no_break_space_in_a_shell_command_is_a_warning():
    [finding] = report_of({"a.json": {"hooks": {"preTool": "exit\xa02"}}}).findings
    assert (finding.severity, "no-break space" in finding.message) == ("warning", True)
