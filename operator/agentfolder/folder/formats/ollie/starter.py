"""The files that `agentfolder init --format ollie` writes."""

FILES = {
    "agents/@NAME@.json": """\
{
  "prompt": "You are @NAME@, a helpful assistant.\\nAnswer briefly and plainly.",
  "tools": false,
  "maxSteps": 20
}
""",
}
