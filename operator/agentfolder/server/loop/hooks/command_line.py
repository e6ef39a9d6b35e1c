"""The process that a JSON hook starts."""

import posixpath
import re
import shlex
from collections.abc import Mapping

from agentfolder.folder.definition import JsonHook
from agentfolder.server.shell import shell_for
from agentfolder.server.shell_syntax import descendants, parse, source_of, words_of
from agentfolder.server.tools.project.files import ProjectFiles

_SCRIPT = re.compile(r".*\.(awk|bash|[cm]?js|jq|php|pl|py|rb|sh|ts)")


def hook_words(
    hook: JsonHook, environment: Mapping[str, str], files: ProjectFiles | None
) -> list[str]:
    """The program and its arguments.

    A script of the folder that the hook names by a relative path gets its path in the folder. Hooks
    start in the workspace, where a model could put another script in its place.
    """
    command = hook.command.expand(environment)
    if hook.args is None:
        return [shell_for(environment), "-c", _with_own_scripts(command, files)]
    words = [command, *(each.expand(environment) for each in hook.args)]
    return [_own_script(word, number, files) or word for number, word in enumerate(words)]


def _with_own_scripts(line: str, files: ProjectFiles | None) -> str:
    nodes = descendants(parse(line))
    commands = (words_of(node, behind) for node, behind in nodes if node.type == "command")
    replacements = [
        (word.start_byte, word.end_byte, shlex.quote(path).encode())
        for words in commands
        for number, word in enumerate(words)
        if (path := _own_script(re.sub("[\"']", "", source_of(word)), number, files))
    ]
    source = bytearray(line.encode(errors="replace"))
    for start, end, text in sorted(replacements, reverse=True):
        source[start:end] = text
    return source.decode()


def _own_script(word: str, position: int, files: ProjectFiles | None) -> str | None:
    """The absolute path of the folder's script that a word names, if it names one."""
    name = posixpath.normpath(word)
    if files is None or name not in files.contents or (position == 0 and "/" not in word):
        return None
    is_script = position == 0 or _SCRIPT.fullmatch(name) or files.contents[name].startswith(b"#!")
    return str(files.folder / name) if is_script else None
