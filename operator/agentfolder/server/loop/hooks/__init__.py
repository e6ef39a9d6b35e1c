"""Hooks: commands of the folder that run at set moments of a turn, and can change its course."""
