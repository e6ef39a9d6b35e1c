"""A file that looks like part of the agent is either read or named in a warning."""

import pytest

from tests.support.inputs.folder_reports import adam, brief, found_in, markdown, report_of

FOLDERS = {
    "adam": adam(),
    "adam project": {"agent/instructions.md": adam()["instructions.md"]},
    "a3s": {"instructions.md": "Hi.", "agent.acl": "max_tool_rounds = 3"},
    "claude": {"AGENTS.md": "Hi."},
    "claude project": {".claude/agents/desk/AGENTS.md": "Hi."},
    "ollie": {"agents/desk.json": {"prompt": "Hi."}},
    "gibson": {"go.mod": "require github.com/zeroroot-ai/sdk v1\n"},
}
OF_OTHER_TOOLS = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/agents/reviewer.md",
    ".claude/commands/ship.md",
    ".claude/agents/security.md",
    ".claude/agents/readme-writer.md",
    ".claude/commands/changelog.md",
    ".claude/setting.json",
    ".claude/hooks/check.sh",
    ".claude/rules/style.md",
    ".claude/mcp.json",
    ".claude-plugin/plugin.json",
    ".cursor/rules/style.mdc",
    ".cursorrules",
    ".vscode/mcp.json",
    ".github/copilot-instructions.md",
    ".agents/skills/a/SKILL.md",
    "GEMINI.md",
]
IGNORED = {
    "adam": """.mcp.json CLAUDE.md AGENTS.md .claude/skills/a/SKILL.md skills/a.markdown
        skills/group/a/SKILL.md skills/a/skill.md skills/a/notes.md subagents/a.yml
        subagents/mcp.json instructions/more/tone.md instructions/tone.txt schedules/a.yaml
        schedules/daily/a.md.txt""",
    "adam project": """instructions.md mcp.json .mcp.json skills/a/SKILL.md agent/.mcp.json
        AGENTS.md""",
    "a3s": """mcp.json .mcp.json CLAUDE.md AGENTS.md Instructions.md config.acl skills/a.txt
        skills/a.MD skills/a/SKILL.md.txt Skills/a.md tools/a.yml tools/more/a.md tools/unused.js
        schedules/daily/a.md subagents/a.md knowledge/faq.md faq.md hooks/hooks.json""",
    "claude": """CLAUDE.md CLAUDE.local.md AGENTS.md.txt mcp.json .mcp.yml prompt.md docs/faq.md
        skills/a/SKILL.md SKILL.md .claude/skills/a.md .claude/skills/a/skill.md
        .claude/skills/group/a/SKILL.md .claude/knowledge/faq.md agents/reviewer.md
        api/AGENTS.md schedules/a.md settings.json prices.csv notice-periods.md""",
    "claude project": """AGENTS.md .mcp.json knowledge/faq.md .claude/skills/a/SKILL.md
        .claude/agents/desk/CLAUDE.md .claude/agents/desk/skills/a/SKILL.md""",
    "ollie": """.mcp.json mcp.json other.json agents/other.JSON agents/other.yml
        agents/other.json.txt prompts/role.md skills/a/SKILL.md hooks/check.sh prompt.txt""",
    "gibson": "component.yml Ontology.yaml instructions.md agent.acl .mcp.json skills/a/SKILL.md",
}
UNRELATED = [
    "README.md",
    "readme.txt",
    "LICENSE",
    "LICENSE.txt",
    "LICENSE-MIT.txt",
    "README_zh.md",
    "SECURITY.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "Makefile",
    "Dockerfile",
    "requirements.txt",
    ".gitignore",
    ".editorconfig",
    ".DS_Store",
    ".github/workflows/claude.yml",
    ".github/pull_request_template.md",
    ".vscode/settings.json",
    "skills/README.md",
    "skills/.gitkeep",
]


@pytest.mark.parametrize(
    ("folder", "path"),
    [(folder, path) for folder, paths in IGNORED.items() for path in paths.split()]
    + [(folder, path) for folder in FOLDERS if folder != "gibson" for path in OF_OTHER_TOOLS],
)
def test_an_ignored_file_is_one_warning(folder, path):
    report = report_of(FOLDERS[folder] | {path: "Text."})
    assert brief(report.findings) == [f"warning FileIgnored {path}"]
    assert report.format == folder.split()[0]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_repositorys_own_files_pass_in_silence(folder):
    assert found_in(FOLDERS[folder] | dict.fromkeys(UNRELATED, "")) == []


@pytest.mark.parametrize("folder", ["adam project", "claude project", "gibson"])
def test_the_rest_of_a_project_passes_in_silence(folder):
    others = ["docs/design.md", "src/hooks/use.ts", "tools/build.py", "node_modules/a/AGENTS.md"]
    assert found_in(FOLDERS[folder] | dict.fromkeys([*others, "package.json"], "")) == []


@pytest.mark.parametrize(
    ("folder", "path", "message"),
    [
        (
            "adam project",
            ".mcp.json",
            '".mcp.json" is ignored, as the adam format reads MCP servers only from mcp.json in '
            '"agent"; move or rename it (case counts)',
        ),
        (
            "claude",
            ".claude/agents/reviewer.md",
            '"reviewer.md" is ignored, as the claude format reads no subagents; pass '
            "--format claude-code or set spec.folder.format to have it read",
        ),
        (
            "adam",
            "knowledge/faq.md",
            '"knowledge" is ignored, with "faq.md"; the adam format reads no knowledge files; '
            "remove it, or use a format that does",
        ),
    ],
)
def test_a_warning_says_why_and_what_to_do(folder, path, message):
    [finding] = report_of(FOLDERS[folder] | {path: ""}).findings
    assert finding.message == message


def test_many_files_of_one_directory_share_a_warning():
    files = {f"commands/{n}.md": "" for n in range(21)} | {"docs/a.md": "", "docs/b/c.md": ""}
    commands, docs = report_of(FOLDERS["claude"] | files).findings
    assert (commands.path, docs.path) == ("commands", "docs")
    assert docs.message.startswith('2 files ("a.md", "b/c.md") are ignored')


def test_a_misplaced_skills_resources_need_no_warning_of_their_own():
    skill = dict.fromkeys(["skills/a/SKILL.md", "skills/a/more/notes.md", "skills/a/run.sh"], "")
    assert found_in(FOLDERS["claude"] | skill) == ["warning FileIgnored skills/a/SKILL.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": {"prompt": ["cat $OLLIE_PROMPTS_PATH/*.md"]}, "prompts/role.md": "Hi."},
        {"a.json": {"hooks": {"preTool": "sh hooks/a.sh"}}, "hooks/a.sh": "", "denied.txt": ""},
        {"a.json": {"prompt": "Look in ${OLLIE_SKILLS_PATH}."}, "skills/a/SKILL.md": ""},
        {
            "agents/default.json": {},
            "agents/other.json": {"prompt": "other.md"},
            "agents/other.md": "Hi.",
        },
        {
            "instructions.md": "Hi.",
            "tools/a.md": markdown("kind: mcp\nname: a\ntransport: stdio\ncommand: ./tools/a.py"),
            "tools/a.py": "",
            "tools/imported.py": "",
            "stock.csv": "",
        },
    ],
)
def test_what_a_command_may_read_is_not_ignored(files):
    assert found_in(files) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("agents/{}/instructions.md", markdown("description: D")),
        (".claude/agents/{}/AGENTS.md", "Hi."),
    ],
)
def test_the_agents_that_entry_does_not_choose_pass_in_silence(path, text):
    assert found_in({path.format(name): text for name in "ab"}, entry="a") == []
