"""Commands and subagents that are started by name: with `/name`, `Skill` or `Agent`."""
