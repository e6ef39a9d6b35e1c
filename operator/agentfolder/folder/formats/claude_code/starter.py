"""The files that `agentfolder init --format claude-code` writes."""

from agentfolder.folder.formats.starters import PROMPT

FILES = {
    "CLAUDE.md": PROMPT,
    ".claude/settings.json": """\
{
  "permissions": {
    "deny": ["Read(./private/**)"]
  }
}
""",
    ".claude/skills/summarize/SKILL.md": """\
---
description: Summarize a text. Use it when someone asks for a summary.
argument-hint: TEXT
---
Summarize this in three sentences, and have the reviewer subagent check the result:

$ARGUMENTS
""",
    ".claude/agents/reviewer.md": """\
---
name: reviewer
description: Checks a draft against its source. Give it both.
tools: Read, Grep, Glob
---
Compare the draft with its source. List each claim that the source does not support.
""",
}
