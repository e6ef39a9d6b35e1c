"""Small Claude Code projects and plugins."""

from tests.support.inputs.folder_reports import markdown

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
SETTINGS = ".claude/settings.json"
SKILL = markdown("description: D", "Do it.")


def project(files=None, **settings):
    return {"CLAUDE.md": "Help.", **({SETTINGS: settings} if settings else {}), **(files or {})}


def plugin(files=None, **manifest):
    """A plugin called `shop`."""
    return {MANIFEST: {"name": "shop", **manifest}, **(files or {})}


def subagent(frontmatter="", body="Check.", name="a"):
    """A subagent's file, whose extra frontmatter starts on line 4."""
    return markdown(f"name: {name}\ndescription: D\n{frontmatter}", body)


def hooks(event="PreToolUse", matcher=None, **handler):
    group = {"hooks": [{"type": "command", "command": "true", **handler}]}
    return {event: [group if matcher is None else {"matcher": matcher, **group}]}


def contents(report):
    return [f"{each.kind} {each.name}" for each in report.contents]
