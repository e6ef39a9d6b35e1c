"""A report lists the parts of an agent that are in effect, each with its file."""

from tests.support.inputs.folder_reports import adam, markdown, report_of

SKILL = markdown("name: triage\ndescription: Sorts.")
DOCS = {"type": "http", "url": "https://docs.example.com/mcp"}


def contents_of(files, **options):
    report = report_of(files, **options)
    assert report.valid, report.findings
    return [" ".join(content) for content in report.contents]


def test_adam():
    described = "description: Helps."
    files = {
        "skills/triage/SKILL.md": SKILL,
        "skills/unselected.md": markdown(described),
        "mcp.json": {"mcpServers": {"docs": DOCS}},
        "schedules/daily/report.md": markdown('cron: "0 9 * * *"'),
        "subagents/far.md": markdown(f"{described}\na2a: https://far.example.com/"),
        "subagents/clerk/instructions.md": markdown(described),
        "subagents/clerk/mcp.json": {"mcpServers": {"docs": DOCS}},
        "subagents/clerk/skills/file.md": markdown(described),
        "subagents/clerk/subagents/x.md": markdown(f"name: runner\n{described}"),
    }
    assert contents_of(adam("skills: [triage]", **files)) == [
        "mcpServer docs mcp.json",
        "mcpServer docs subagents/clerk/mcp.json",
        "schedule daily/report schedules/daily/report.md",
        "skill file subagents/clerk/skills/file.md",
        "skill triage skills/triage/SKILL.md",
        "subagent clerk subagents/clerk/instructions.md",
        "subagent far subagents/far.md",
        "subagent runner subagents/clerk/subagents/x.md",
    ]


def test_a3s():
    server = "kind: mcp\ntransport: stdio\ncommand: db"
    files = {
        "instructions.md": "Answer.",
        "agent.acl": "",
        "skills/a.md": SKILL,
        "skills/b.md": SKILL,
        "skills/hidden.md": markdown("disable-model-invocation: true"),
        "tools/db.md": markdown(f"name: db\n{server}"),
        "tools/off.md": markdown(f"name: old\nenabled: false\n{server}"),
        "schedules/daily.md": markdown('cron: "@daily"'),
        "schedules/off.md": markdown('cron: "@daily"\nenabled: false'),
    }
    assert contents_of(files) == [
        "mcpServer db tools/db.md",
        "schedule daily schedules/daily.md",
        "skill triage skills/b.md",
    ]


def test_claude_lists_only_the_chosen_agents_parts():
    files = {
        "AGENTS.md": "Answer.",
        ".claude/skills/triage/SKILL.md": SKILL,
        ".mcp.json": {"mcpServers": {"docs": DOCS | {"allowedTools": ["search"]}}},
    }
    both = {f"agents/{name}/{path}": files[path] for name in "ab" for path in files}
    assert contents_of(both, entry="b") == [
        "mcpServer docs agents/b/.mcp.json",
        "skill triage agents/b/.claude/skills/triage/SKILL.md",
    ]


def test_ollie():
    servers = {"db": {"command": "db"}, "off": {"command": "db", "disabled": True}}
    hooks = {"preTurn": "date", "postTurn": []}
    files = {"bot.json": {"prompt": "Answer.", "hooks": hooks, "mcpServers": servers}}
    assert contents_of(files) == ["hook preTurn bot.json", "mcpServer db bot.json"]
