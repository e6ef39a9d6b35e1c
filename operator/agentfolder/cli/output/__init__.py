"""The commands' output: findings, source excerpts and hints."""
