"""The file in which a user takes more paths, or leaves some out."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.disk_tree import DiskDirectory
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.text import decode

INCLUDE_FILE = ".agentfolderinclude"


def apply_include_file(file: FileContext, chosen: ChosenPaths) -> None:
    if (content := chosen.root.content(INCLUDE_FILE)) is None:
        return
    chosen.take(INCLUDE_FILE)
    for number, line in enumerate((decode(file, content) or "").split("\n"), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        is_taken = not line.startswith("!")
        names = line.removeprefix("!").strip().replace("\\", "/").split("/")
        if "**" in names[:-1]:
            message = "** is not supported; name the directory, which takes all below it"
            file.error(FolderCode.INVALID_VALUE, number, message)
            continue
        paths = list(_matches(chosen.root, [name for name in names if name not in ("", ".")]))
        for path in paths:
            chosen.mark(path, is_taken=is_taken)
        # What is left out, such as a build's output, need not exist in every checkout.
        if is_taken and not paths:
            message = f"{quoted(line)} matches nothing that can be taken; write a path from the top"
            file.warn(FolderCode.NO_EFFECT, number, message)


def _matches(directory: DiskDirectory, patterns: list[str]) -> Iterator[str]:
    if not patterns:
        yield directory.path
        return
    pattern, *rest = patterns
    for name in directory.names():
        if name == pattern or fnmatchcase(name, pattern):
            if name in directory.directories:
                yield from _matches(directory.directories[name], rest)
            elif not rest:
                yield directory.path_of(name)
