"""The versions of an Agent over time: snapshots, rollouts and the last good one."""
