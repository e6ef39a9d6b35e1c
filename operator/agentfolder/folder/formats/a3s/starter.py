"""The files that `agentfolder init --format a3s` writes."""

from agentfolder.folder.formats.starters import PROMPT

FILES = {
    "instructions.md": PROMPT,
    "agent.acl": """\
# The model comes from the Agent's spec.model, or from MODEL and MODEL_BASE_URL.
max_tool_rounds = 20
""",
    "schedules/weekly-plan.md": """\
---
cron: "0 9 * * MON"
enabled: false
---
Suggest three things to work on this week.
""",
}
