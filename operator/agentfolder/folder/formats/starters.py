"""The small working folder of each format, which `agentfolder init` writes.

A format keeps its own as `FILES` in its `starter` module, where `@NAME@` is the agent's name.
"""

from importlib import import_module

from agentfolder.folder.formats.registry import Format

PROMPT = """\
You are @NAME@, a helpful assistant. Answer briefly and plainly, and say so when you
do not know.
"""


def starter_files(format: Format, agent_name: str) -> dict[str, str]:
    """The text of each file, by its path."""
    files: dict[str, str] = import_module(f"{format.package}.starter").FILES
    return {
        path.replace("@NAME@", agent_name): text.replace("@NAME@", agent_name)
        for path, text in files.items()
    }
