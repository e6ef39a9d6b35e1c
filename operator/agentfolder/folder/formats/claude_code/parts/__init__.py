"""Readers of the parts that projects and plugins share: skills, subagents, hooks and so on."""
