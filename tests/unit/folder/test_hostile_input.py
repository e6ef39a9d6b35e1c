"""No bytes make a loader raise, hang or show a secret."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentfolder.folder import limits
from agentfolder.folder.context import LoadContext
from agentfolder.folder.syntax.json_nodes import parse_json
from agentfolder.folder.syntax.nodes import NodeKind
from tests.support.inputs.claude_code import hooks, plugin, project, subagent
from tests.support.inputs.folder_reports import (
    adam,
    as_bytes,
    assert_printable,
    markdown,
    report_of,
)

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

# Every `%` marks where a credential stands. A name may be quoted in a message, so a slip that turns
# a value into a name could show it: this one holds a space, as no name or variable does.
SECRET = "kiwi 4471"
LOCAL = {"command": "x", "args": ["--key=%", "${A:-%}"], "env": {"TOKEN": "%"}}
REMOTE = {"type": "http", "url": "https://u:%@h/?token=%", "headers": {"Authorization": "%"}}
SAMPLES = {
    "adam": adam(
        "api_key: '%'\ntools: [show, a__*]\nvars: {x: 1.5}\nlimits: {max_turns: 3}\n"
        "card:\n  skills:\n  - {id: a, name: b, description: c}",
        "{{x}} %",
    )
    | {
        "mcp.json": {"mcpServers": {"a": LOCAL, "b": REMOTE | {"token": "%"}}},
        "subagents/a.md": markdown("description: D\na2a: https://u:%@h/\nauth: bearer:%"),
        "skills/a/SKILL.md": markdown("name: a\ndescription: D"),
        "schedules/a.md": markdown("cron: 0 9 * * 1-5\ntimezone: Europe/Berlin"),
        "modes/a.md": markdown("description: D\ndefault: true"),
    },
    "a3s": {
        "instructions.md": "%",
        "agent.acl": 'default_model = "p/m"\nproviders "p" {\n api_key = "%"\n'
        ' base_url = env("U", "%")\n models "m" { limit = { output = 5 } } }\nskills = ["a"]',
        "tools/a.md": markdown(
            "kind: mcp\nname: a\ntransport: stdio\ncommand: x\nenv:\n  TOKEN: a%"
        ),
        "tools/b.md": markdown("kind: script\npath: a.js\nlimits: {timeoutMs: 5}"),
        "schedules/a.md": markdown("cron: 0 0 9 ? JAN MON/2 2030"),
        "skills/a.md": markdown("tags: [a]"),
    },
    "claude": {
        "AGENTS.md": "%",
        ".mcp.json": {"mcpServers": {"a": LOCAL, "b": REMOTE | {"allowedTools": ["t"]}}},
        ".claude/skills/a/SKILL.md": markdown("description: D"),
    },
    "ollie": {
        "a.json": {
            "prompt": ["echo %"],
            "hooks": {"stop": "%"},
            "topP": 1,
            "mcpServers": {"a": LOCAL},
        }
    },
    "gibson": {"component.yaml": "kind: agent\nmetadata:\n  name: ab\ntoken: a%\n"},
    "claude-code": {
        "CLAUDE.md": "% @a.md\n<!-- % -->\n```\n%\n```",
        ".claude/rules/a.md": markdown("paths: [a/*]"),
        ".claude/settings.json": {
            "permissions": {"deny": ["Bash(curl -u %:*)", "Read(./%)"], "ask": ["mcp__a"]},
            "hooks": hooks(matcher="Ba.*", command="./a.sh --key '%'", timeout=5),
            "env": {"TOKEN": "%"},
            "agent": "a",
        },
        ".claude/agents/a.md": subagent("tools: Read, Agent(a)\nskills: [a]\nmaxTurns: 3"),
        ".claude/skills/a/SKILL.md": markdown("arguments: a\ncontext: fork", "$a !`echo % $0`"),
        ".mcp.json": {"a": LOCAL, "b": REMOTE},
    },
    "claude-code marketplace": {
        ".claude-plugin/marketplace.json": {"plugins": [{"name": "a", "source": "./"}]},
        ".claude-plugin/plugin.json": {
            "name": "a",
            "commands": ["./a.md"],
            "userConfig": {"key": {"sensitive": True, "default": "%"}},
            "mcpServers": {"a": LOCAL},
        },
        "a.md": markdown("disallowed-tools: Bash(echo %)", "${user_config.key}"),
        "hooks/hooks.json": {"hooks": hooks(args=["%", "${user_config.key}"])},
    },
}
SLIPS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'\\{}[]():,#*&!|>-=@$?.0\xff"),
    *(
        text.encode()
        for text in ("", "---\n", "${", "{{", "null", "<<", "\u201c", "\u2028", "1e999")
    ),
]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


def assert_safe(report):
    assert_printable(report)
    assert SECRET not in repr((report.findings, report.requirements))


@pytest.mark.parametrize("format", SAMPLES)
@settings(seeded, max_examples=150)
@given(random=st.randoms(use_true_random=False))
def test_damaged_files(format, random):
    files = {p: as_bytes(c).replace(b"%", SECRET.encode()) for p, c in SAMPLES[format].items()}
    for path, content in files.items():
        start = random.randrange(len(content))
        files[path] = (
            content[:start] + random.choice(SLIPS) + content[start + random.randrange(3) :]
        )
    assert_safe(report_of(files))


@pytest.mark.parametrize("format", SAMPLES)
@settings(seeded, max_examples=60)
@given(
    content=st.binary() | st.lists(st.sampled_from(SLIPS)).map(b"".join),
    path=st.text(st.sampled_from("a./\n\udc80é"), max_size=6),
)
def test_any_bytes_in_every_file(format, content, path):
    for wrapped in (content, b"---\n" + content + b"\n---\n"):
        files = dict.fromkeys([*SAMPLES[format], path], wrapped)
        assert_safe(report_of(files, format=format.split()[0]))


def with_a_value_replaced(value, other, random):
    if not (isinstance(value, dict | list) and value) or random.random() < 0.2:
        return other
    changed = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = with_a_value_replaced(value[key], other, random)
    return changed


@pytest.mark.parametrize("format", ["claude-code", "claude-code marketplace"])
@settings(seeded, max_examples=200)
@given(other=JSON_VALUES, random=st.randoms(use_true_random=False))
def test_any_value_for_any_json_key(format, other, random):
    files = SAMPLES[format]
    path = random.choice([path for path in files if path.endswith(".json")])
    changed = json.dumps(with_a_value_replaced(files[path], other, random))
    assert_safe(report_of(files | {path: changed}))


def plain(node):
    if node.kind is NodeKind.MAP:
        return {key: plain(value) for key, value in node.entries.items()}
    if node.kind is NodeKind.LIST:
        return [plain(item) for item in node.items]
    return node.text if node.kind is NodeKind.TEXT else json.loads(node.text)


@seeded
@given(value=JSON_VALUES, escaped=st.booleans())
def test_json_reads_as_the_standard_library_does(value, escaped):
    text = json.dumps(value, indent=1, ensure_ascii=escaped)
    assert plain(parse_json(LoadContext().at("a.json"), text)) == value


def numbered(pattern, count):
    return [pattern.format(number) for number in range(count)]


def bomb():
    levels = [f"  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    return adam("metadata:\n  a0: &a0 [x]\n" + "\n".join(levels))


def many_tools(pattern):
    server = {"command": "x", "tools": numbered("tool_{}", 10_000)}
    files = adam(f"tools: {','.join(numbered(pattern, 10_000))}")
    return files | {"mcp.json": {"mcpServers": {"a": server}}}


def preloaded_everywhere():
    subagents = {f"agents/{n}.md": subagent("skills: [a]", name=n) for n in numbered("a{}", 1000)}
    return plugin(subagents | {"skills/a/SKILL.md": "a" * 900_000})


# Each would take minutes or gigabytes if its cost were not linear.
@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("files", "code"),
    [
        (bomb, "TooComplex"),
        (lambda: adam("metadata: " + "[" * 900_000), "TooComplex"),
        (lambda: adam() | {"mcp.json": "[" * 900_000}, "TooComplex"),
        (lambda: {"instructions.md": "", "agent.acl": "a = " + "f(" * 400_000}, "TooComplex"),
        (lambda: adam(f"vars: {{x: {'y' * 400_000}}}", "{{x}}" * 100_000), "TooComplex"),
        (lambda: many_tools("a__*{}"), "TooComplex"),
        (lambda: many_tools("a__tol_{}"), "TooManyFindings"),
        (lambda: adam(body="{{ " * 300_000), "InvalidPlaceholder"),
        (lambda: adam(body="{{}}" * 200_000), "TooManyFindings"),
        (lambda: adam(f"tools: [{'s*' * 400_000}]"), "UnknownTool"),
        (
            lambda: adam() | {"mcp.json": {"mcpServers": {"a": {"command": "${" * 400_000}}}},
            "InvalidReference",
        ),
        (lambda: adam() | {"skills/a.md": " " * 900_000}, "MissingKey"),
        (lambda: plugin({"agents/a.md": subagent("a: " + "[" * 900_000)}), "TooComplex"),
        (lambda: plugin({"agents/a.md": subagent("a: b: c\n" * 100_000)}), "InvalidYaml"),
        (lambda: plugin({"agents/a.md": subagent("tools: " + "a(" * 400_000)}), "ToolUnavailable"),
        (lambda: plugin({"agents/a.md": subagent("\n" * 900_000 + "tool: a")}), "UnknownKey"),
        (
            lambda: plugin({"commands/a.md": "$0" * 300_000, "commands/b.md": "$" * 900_000}),
            "TooComplex",
        ),
        (
            lambda: plugin({"commands/a.md": markdown("effort: low", "!`a` `` " * 100_000)}),
            "NoEffect",
        ),
        (lambda: plugin(hooks=hooks(matcher="(" * 20_000)), "InvalidValue"),
        (lambda: plugin(hooks=hooks(matcher="(a)" * 300_000)), "TooComplex"),
        (lambda: plugin(hooks=dict.fromkeys(numbered("Event{}", 40_000), 1)), "TooManyFindings"),
        (lambda: project(permissions={"deny": numbered("T{}", 60_000)}), "TooManyFindings"),
        (lambda: {"CLAUDE.md": "@a.md\n<!--" * 90_000 + "\n<!--"}, "FileMissing"),
        (preloaded_everywhere, "TooComplex"),
    ],
)
def test_large_input_ends_with_few_findings(files, code):
    report = report_of(files())
    assert code in {finding.code for finding in report.findings}
    assert len(report.findings) <= limits.MAX_FINDINGS_PER_FILE + 3
    assert_safe(report)


def test_the_allowance_of_values_is_for_the_whole_folder(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 100)
    skills = dict.fromkeys(numbered("skills/s{}.md", 50), markdown("description: D"))
    assert [finding.code for finding in report_of(adam() | skills).findings] == ["TooComplex"]


def test_an_allowance_spent_in_a_skipped_file_is_still_an_error(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 10)
    assert not report_of(
        {"instructions.md": "", "skills/a.md": markdown(f"tags: {[0] * 20}")}
    ).valid


@pytest.mark.parametrize(
    "server",
    [
        {"type": "http", "url": f"https://user:a?{SECRET}@host/?token=a"},
        {"type": "http", "url": "https://host/", "headers": {f"Authorization: {SECRET}": ""}},
        {"command": "x", "env": {f"TOKEN={SECRET}": "x"}, "args": [f"${{{SECRET}}}"]},
    ],
)
def test_a_value_that_slipped_into_a_name_is_not_shown(server):
    report = report_of(adam() | {"mcp.json": {"mcpServers": {"a": server}}})
    assert not report.valid
    assert_safe(report)
