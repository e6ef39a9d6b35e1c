"""The files that `agentfolder init --format adam` writes."""

from agentfolder.folder.formats.starters import PROMPT

FILES = {
    "instructions.md": f"""\
---
name: "@NAME@"
description: Answers questions briefly.
tools: [ask_user]
---
{PROMPT}
When a request is unclear, use ask_user before you guess.
""",
}
