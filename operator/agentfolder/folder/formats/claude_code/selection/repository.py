"""What a project's directory holds besides the agent: source code, and other agents' parts."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.evals.layout import EVALS, holds_case
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.claude_code.selection.chosen_paths import is_generated

BUILD_FILE = re.compile(
    r"package\.json|deno\.jsonc?|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|Gemfile"
    r"|(build|settings)\.(gradle(\.kts)?|sbt|zig)|composer\.json|CMakeLists\.txt|meson\.build"
    r"|pubspec\.yaml|mix\.exs|Package\.swift|MODULE\.bazel|.*\.(sln|csproj|cabal)"
)
_SOURCE = re.compile(
    r".*\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|php|cs|fs|swift|dart|exs?|erl|hs"
    r"|c|cc|cpp|h|hpp|m|mm|zig|lua|pl|r|jl|clj|sol|tf|sh|bash|zsh|ps1)",
    re.IGNORECASE,
)
_FEWEST_SOURCE_FILES = 20
_MOST_ENTRIES_SURVEYED = 20_000
_MOST_ENTRIES_SEARCHED = 1_000_000
_PROJECT_SETTINGS = (".claude/CLAUDE.md", ".claude/rules", ".claude/settings.json", ".mcp.json")


def is_source(path: str) -> bool:
    return bool(_SOURCE.fullmatch(path))


def is_suite(root: DiskDirectory, path: str) -> bool:
    return path == EVALS and holds_case(root.below(EVALS))


def is_code_repository(root: DiskDirectory) -> bool:
    """A project of documents and data may well have a few scripts."""
    if any(map(BUILD_FILE.fullmatch, root.files)):
        return True
    nearest = survey(root, skips=partial(is_suite, root), most=_MOST_ENTRIES_SURVEYED)
    paths = [each.path_of(name) for each in nearest for name in each.files]
    sources = list(filter(is_source, paths))
    is_much_code = len(sources) >= max(_FEWEST_SOURCE_FILES, len(paths) / 4)
    return is_much_code or any(path.startswith("src/") for path in sources)


def survey(
    root: DiskDirectory,
    top: str = "",
    skips: Callable[[str], bool] = lambda _path: False,
    most: int = _MOST_ENTRIES_SEARCHED,
) -> Iterator[DiskDirectory]:
    """The directories from `top` down, nearest first, other than hidden and generated ones."""
    pending, entries = deque(filter(None, [root.directory(top)])), 0
    while pending and entries < most:
        yield (directory := pending.popleft())
        entries += len(directory.files) + len(directory.directories)
        for name, below in directory.directories.items():
            if not (name.startswith(".") or is_generated(root, below.path) or skips(below.path)):
                pending.append(below)


def stray_parts(directory: Directory) -> Iterator[str]:
    """What Claude Code would read if it were started in a directory, or had it as a plugin."""
    if not directory.path or ".claude-plugin" in directory.directories:
        yield from parts_in(directory)
    if directory.path:
        yield from parts_in(directory.below(".claude"))
        for path in _PROJECT_SETTINGS:
            if directory.content(path) is not None or directory.below(path).names():
                yield directory.path_of(path)


def parts_in(owner: Directory) -> Iterator[str]:
    """Its directories of skills, commands and subagents, by path."""
    if any("SKILL.md" in skill.files for skill in owner.below("skills").directories.values()):
        yield owner.path_of("skills")
    for name in ("commands", "agents"):
        stems = {
            stem for stem, end in map(posixpath.splitext, owner.below(name).files) if end == ".md"
        }
        if stems - {"README"}:
            yield owner.path_of(name)
