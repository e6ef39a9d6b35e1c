"""Small Claude Code projects and plugins, and calls of their tools through the scripted model."""

import json

from tests.support.server.agent_servers import answer_of

SETTINGS = ".claude/settings.json"


def project(files=(), **settings):
    return {"CLAUDE.md": "You run the shop.\n", SETTINGS: settings, **dict(files)}


def plugin(files=(), **manifest):
    return {".claude-plugin/plugin.json": {"name": "shop", **manifest}, **dict(files)}


def markdown(body, **frontmatter):
    """Keys are written with `-` for `_`."""
    keys = {"description": "Does a job.", **frontmatter}
    lines = "".join(
        f"{key.replace('_', '-')}: {json.dumps(value)}\n" for key, value in keys.items()
    )
    return f"---\n{lines}---\n{body}\n"


def hooks(event, *commands, matcher="", **handler):
    handlers = [{"type": "command", "command": command, **handler} for command in commands]
    return {event: [{"matcher": matcher, "hooks": handlers}]}


def call(tool, /, **arguments):
    """The line that makes the scripted model call a tool."""
    return f"/call {tool} {json.dumps(arguments)}"


def via(subagent, *lines):
    return call("Agent", subagent_type=subagent, prompt="\n".join(lines))


async def result_of(agent, tool, /, **arguments):
    return answer_of(await agent.send(call(tool, **arguments)))
