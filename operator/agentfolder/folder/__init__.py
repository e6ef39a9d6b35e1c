"""Judge a folder of files: findings, requirements and a definition. Nothing in it is run."""
