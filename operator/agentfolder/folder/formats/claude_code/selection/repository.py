"""What a project's directory holds besides the agent: source code, and other agents' parts."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator

from agentfolder.folder.disk_tree import DiskDirectory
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


def is_source(path: str) -> bool:
    return bool(_SOURCE.fullmatch(path))


def is_code_repository(root: DiskDirectory) -> bool:
    """A project of documents and data may well have a few scripts."""
    if any(map(BUILD_FILE.fullmatch, root.files)):
        return True
    paths = [each.path_of(name) for each in survey(root) for name in each.files]
    sources = list(filter(is_source, paths))
    is_much_code = len(sources) >= max(_FEWEST_SOURCE_FILES, len(paths) / 4)
    return is_much_code or any(path.startswith("src/") for path in sources)


def survey(root: DiskDirectory) -> Iterator[DiskDirectory]:
    """The directories nearest to the top, other than hidden and generated ones."""
    pending, entries = deque([root]), 0
    while pending and entries < _MOST_ENTRIES_SURVEYED:
        yield (directory := pending.popleft())
        entries += len(directory.files) + len(directory.directories)
        for name, below in directory.directories.items():
            if not (name.startswith(".") or is_generated(root, below.path)):
                pending.append(below)


def stray_parts(root: DiskDirectory) -> Iterator[str]:
    """The directories of skills, commands and subagents that are not in the top's `.claude`."""
    for directory in survey(root):
        is_plugin = not directory.path or ".claude-plugin" in directory.directories
        owners = [directory] if is_plugin else []
        if directory.path and ".claude" in directory.directories:
            owners.append(directory.directories[".claude"])
        for owner in owners:
            yield from parts_in(owner)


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
