"""adam's rules for names, and the file names that it skips."""

import re

from agentfolder.folder.files import Directory

AGENT_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
AGENT_NAME_RULE = "use up to 64 of a-z, 0-9, _ and -, with a letter or digit first"
SECRET_KEYS = ("apikey", "token", "secret", "password")


def normalized_key(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def is_skipped(name: str) -> bool:
    return (
        name.startswith(".")
        or name.endswith(".test.md")
        or name == "__tests__"
        or name.lower() == "readme.md"
    )


def entries_of(directory: Directory) -> list[str]:
    return [name for name in directory.names() if not is_skipped(name)]


def is_markdown_file(directory: Directory, name: str) -> bool:
    return name in directory.files and name.endswith(".md")
