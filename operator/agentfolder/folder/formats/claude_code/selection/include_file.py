"""The file in which a user takes more paths, or leaves some out."""

import re
from collections.abc import Iterator, Mapping

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths, is_generated
from agentfolder.folder.formats.claude_code.selection.patterns import Pattern, parse
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.text import decode

INCLUDE_FILE = ".agentfolderinclude"


def apply_include_file(file: FileContext, chosen: ChosenPaths) -> None:
    if (content := chosen.root.content(INCLUDE_FILE)) is None:
        return
    chosen.require(INCLUDE_FILE)
    lines = dict(enumerate(map(str.strip, (decode(file, content) or "").split("\n")), 1))
    patterns = dict(_patterns(file, lines))
    matches = list(_matches(chosen.root, patterns, lines))
    chosen.follow_user(
        {path: not patterns[number].is_negated for path, number, decides in matches if decides}
    )
    used = {number for _, number, _ in matches}
    for number, pattern in patterns.items():
        # What is left out, such as a build's output, need not exist in every checkout.
        if not (pattern.is_negated or number in used):
            message = f"{quoted(lines[number])} matches nothing that can be taken; correct it"
            file.warn(FolderCode.NO_EFFECT, number, message)


def _patterns(file: FileContext, lines: Mapping[int, str]) -> Iterator[tuple[int, Pattern]]:
    for number, line in lines.items():
        # For git, `./a` matches nothing, so that `!./a` would silently leave nothing out.
        if pattern := parse(re.sub(r"^(!?)\s*(\.(?=/))?", r"\1", line)):
            yield number, pattern
        elif line and not line.startswith("#"):
            message = f"{quoted(line)} is not a pattern; write it as in .gitignore"
            file.error(FolderCode.INVALID_VALUE, number, message)


def _matches(
    root: DiskDirectory, patterns: Mapping[int, Pattern], lines: Mapping[int, str]
) -> Iterator[tuple[str, int, bool]]:
    """Each path, each line that names it, and whether that follows the lines for its parents."""
    pending = [(root, 0, list(patterns))]
    while pending:
        directory, inherited, numbers = pending.pop()
        for name in directory.names():
            path, below = directory.path_of(name), directory.directories.get(name)
            naming = [n for n in numbers if patterns[n].names(f"{path}/" if below else path)]
            yield from ((path, number, number > inherited) for number in naming)
            meant = numbers
            if below and not naming and is_generated(root, path):
                # `*.md` is not meant for `node_modules`, but `node_modules/a` is.
                meant = [number for number in numbers if f"{name}/" in lines[number]]
            if below and meant:
                pending.append((below, max([inherited, *naming]), meant))
