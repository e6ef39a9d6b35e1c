"""Which folders are claude-code, where their parts are read, and what is said of the rest."""

import pytest

from tests.support.inputs.claude_code import (
    MANIFEST,
    MARKETPLACE,
    SETTINGS,
    SKILL,
    contents,
    plugin,
    project,
    subagent,
)
from tests.support.inputs.folder_reports import adam, definition_of, found_in, report_of

AGENT_PLUGIN = {
    "$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json",
    "name": "a",
}
REMOTE = {"name": "far", "source": {"source": "github", "repo": "a/b"}}


def marketplace(*plugins, **keys):
    return {MARKETPLACE: {"name": "m", "plugins": list(plugins), **keys}}


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "Hi.", "data.json": {}},
        {".claude/CLAUDE.md": "Hi."},
        {SETTINGS: {}},
        {".claude/skills/a/SKILL.md": SKILL},
        {".claude/agents/a.md": subagent(), "tsconfig.app.json": "{/**/}", "nx.json": {"a": 1}},
        {"SKILL.md": SKILL},
        {"skills/a/SKILL.md": SKILL},
        {"commands/git/a.md": "Go."},
        {"agents/a.md": subagent()},
        {"plugin.json": AGENT_PLUGIN},
        plugin({"settings.json": {}, "renovate.json": {"extends": []}}),
        plugin({"gemini-extension.json": {"mcpServers": {}}}),
    ],
)
def test_what_is_detected(files):
    assert (report_of(files).format, found_in(files)) == ("claude-code", [])


@pytest.mark.parametrize(
    ("files", "format"),
    [
        (plugin(adam()), "adam"),
        (project({"instructions.md": "Hi."}), "a3s"),
        (plugin({"AGENTS.md": "Hi."}), "claude"),
        (project({".claude/agents/a/AGENTS.md": "Hi."}), "claude"),
        (plugin({"bot.json": {"prompt": "Hi."}}), "ollie"),
        (plugin({"bot.json": {}}), "ollie"),
        (plugin({"settings.json": {"prompt": "Hi."}}), "ollie"),
        ({SETTINGS: {}, "bot.json": {"a": 1}}, "ollie"),
    ],
)
def test_a_valid_folder_of_another_format_keeps_it_and_hears_of_this_one(files, format):
    report = report_of(files)
    assert (report.format, report.valid) == (format, True)
    assert any("--format claude-code" in finding.message for finding in report.findings)


def test_a_folder_with_errors_in_another_format_hears_of_this_one():
    error, hint = report_of(plugin({"bot.json": '{"prompt": "Hi.",}'})).findings
    assert (error.path, hint.path) == ("bot.json", ".")
    assert "--format claude-code" in hint.message


@pytest.mark.parametrize(
    "files",
    [
        {".claude/skills/a/SKILL.md": SKILL, "knowledge/a.md": "A."},
        {"skills/a/SKILL.md": SKILL, "mcp.json": {}},
        {"skills/a/SKILL.md": SKILL, "schedules/a.md": "A."},
    ],
)
def test_another_formats_folder_that_lost_its_prompt_stays_an_error(files):
    assert not report_of(files).valid


def test_allowed_tools_mark_a_claude_folder_and_limit_nothing_here():
    files = project({".mcp.json": {"mcpServers": {"a": {"command": "a", "allowedTools": ["b"]}}}})
    (finding,) = report_of(files).findings
    assert finding.message.startswith("AGENTS.md is missing")
    assert "pass --format claude-code" in finding.message
    assert found_in(files, format="claude-code") == ["warning NoEffect .mcp.json:5"]


def test_a_plugins_definition():
    definition = definition_of(plugin({"bin/run": "x"}, description="Sells."))
    assert (definition.name, definition.card.description) == ("shop", "Sells.")
    assert definition.directory_variables == {"CLAUDE_PLUGIN_ROOT": "."}
    assert (definition.program_directory, definition.files.is_project) == ("bin", False)


def test_the_manifest_adds_skills_and_replaces_commands_and_subagents():
    files = dict.fromkeys(["skills/a/SKILL.md", "more/b/SKILL.md", "c/SKILL.md"], SKILL)
    files |= {"commands/old.md": "Go.", "new/d.md": "Go.", "agents/e.md": subagent(name="e")}
    skills = ["./more/", "./c", "./skills"]
    files = plugin(files, skills=skills, commands="./new", agents=["./agents/e.md"])
    assert contents(report_of(files)) == [
        "command shop:d",
        *("skill shop:a", "skill shop:b", "skill shop:c"),
        "subagent shop:e",
    ]
    assert found_in(files) == ["warning FileIgnored commands/old.md"]


def test_the_manifests_server_wins_over_the_files():
    def servers(url):
        return {"docs": {"type": "http", "url": url}}

    files = plugin({".mcp.json": servers("https://b")}, mcpServers=servers("https://a"))
    assert [server.path for server in definition_of(files).mcp_servers] == [MANIFEST]
    assert found_in(files) == ["warning DuplicateName .mcp.json:2"]


@pytest.mark.parametrize(
    ("folder", "path"),
    [
        (folder, path)
        for folder, paths in {
            plugin: """CLAUDE.md SKILL.md skills/b.md skills/b/skill.md skills/b/SKILL.md.txt
                skills/group/b/SKILL.md skills/a/b/SKILL.md Skills/b/SKILL.md agent/b.md
                commands/b.MD .claude-plugin/commands/b.md .claude/agents/b.md rules/b.md
                .claude/settings.json hooks/hook.json mcp.json .claude-plugin/.mcp.json""",
            project: """skills/b/SKILL.md agents/b.md .claude/skills/b.md .claude/command/b.md
                .claude/agents/b.md.txt .claude/rules/b.mdc .claude/hooks/hooks.json Claude.md
                .claude/mcp.json .claude/setting.json web/.claude/commands/b.md""",
        }.items()
        for path in paths.split()
    ],
)
def test_a_part_in_the_wrong_place_is_one_warning(folder, path):
    skill = "skills/a/SKILL.md" if folder is plugin else ".claude/skills/a/SKILL.md"
    assert found_in(folder({skill: SKILL, path: SKILL})) == [f"warning FileIgnored {path}"]


@pytest.mark.parametrize("folder", [plugin, project])
def test_documents_programs_and_samples_pass_in_silence(folder):
    paths = """docs/a.md prices.csv hooks/a.sh prompts/a.md skills/shared/notes.md docs/agents.md
        src/commands/a.ts .cursor/rules/a.mdc tests/a/SKILL.md node_modules/a/SKILL.md"""
    assert found_in(folder(dict.fromkeys(paths.split(), "Text."))) == []


def test_what_has_no_meaning_in_a_server_is_one_warning_each():
    files = plugin(dict.fromkeys(["output-styles/a.md", "output-styles/b.md", ".lsp.json"], ""))
    assert found_in(files) == ["warning NoEffect .lsp.json", "warning NoEffect output-styles"]


def test_entry_chooses_a_marketplaces_plugin_and_only_that_is_checked():
    entries = (
        {"name": "a", "source": "./plugins/a", "description": "A."},
        {"name": "b", "source": "b"},
    )
    files = marketplace(*entries, REMOTE, metadata={"pluginRoot": "./plugins"})
    files |= {
        "plugins/a/skills/s/SKILL.md": SKILL,
        "plugins/a/bin/x": "",
        f"plugins/b/{MANIFEST}": "{",
    }
    report = report_of(files, entry="a")
    definition = report.definition
    assert (report.findings, report.contents[0].path) == ((), "plugins/a/skills/s/SKILL.md")
    assert (definition.card.description, definition.commands[0].directory) == ("A.", "skills/s")
    assert (definition.files.directory, definition.program_directory) == (
        "plugins/a",
        "plugins/a/bin",
    )
    assert set(definition.files.contents) == {"skills/s/SKILL.md", "bin/x"}
    assert found_in(files, entry="b") == [f"error InvalidJson plugins/b/{MANIFEST}:1"]
    assert found_in(files) == [f"error EntryRequired {MARKETPLACE}"]
    assert found_in(files, entry="c") == [f"error EntryNotFound {MARKETPLACE}"]


def test_the_only_local_plugin_needs_no_entry():
    files = marketplace({"name": "a", "source": "./a"}, REMOTE) | {"a/commands/b.md": "Go."}
    assert contents(report_of(files)) == ["command a:b"]


@pytest.mark.parametrize(
    ("listed", "entry", "cause"),
    [
        (REMOTE, "far", "never fetched"),
        (REMOTE, None, "never fetched"),
        ({"name": "a", "source": "../a"}, None, "not in the folder"),
        ({"name": "a"}, "a", 'no "source"'),
    ],
)
def test_a_plugin_that_is_not_in_the_folder(listed, entry, cause):
    (finding,) = report_of(marketplace(listed), entry=entry).findings
    assert (finding.severity, cause in finding.message) == ("error", True)


def test_plugins_that_share_the_marketplaces_root_have_the_skills_that_they_list():
    entries = (
        {"name": n, "source": "./", "strict": False, "skills": [f"./skills/{n}"]} for n in "ab"
    )
    files = marketplace(*entries) | {f"skills/{name}/SKILL.md": SKILL for name in "ab"}
    assert (contents(report_of(files, entry="b")), found_in(files, entry="b")) == (
        ["skill b:b"],
        [],
    )


def test_a_plugin_that_is_its_own_marketplace_needs_no_entry():
    own, other = {"name": "shop", "source": "./"}, {"name": "b", "source": "./b"}
    assert found_in(plugin(marketplace(own))) == []
    files = plugin(marketplace(own, other) | {"b/skills/s/SKILL.md": SKILL})
    assert found_in(files) == [f"warning FileIgnored {MARKETPLACE}"]
    assert (report_of(files).name, report_of(files, entry="b").name) == ("shop", "b")
