"""The commands' output: findings, tables, diffs, runs and test results."""
