"""An agent's project: which file a path means, and by which names rules can know that file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import dropwhile
from pathlib import Path, PurePosixPath

from agentfolder.folder.definition import Definition, FolderFiles
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.tools.base import ToolError
from agentfolder.server.tools.workspace.directory import MAX_PATH_CHARACTERS, Workspace

_KUBELET_DIRECTORY = re.compile(r"\.\.(data|[0-9_.]+)")
_VARIABLE = re.compile(r"^\$\{?(\w+)\}?")


class ProjectFiles:
    """The workspace, and behind it the folder's files.

    Those are the files that were validated, in memory, so no path reaches anything else on disk.
    """

    def __init__(
        self, files: FolderFiles, folder: Path, workspace: Path, variables: Mapping[str, str]
    ) -> None:
        self.workspace = Workspace(workspace)
        self.folder = folder / files.directory
        self.contents = files.contents
        self.is_project = files.is_project
        self._variables = variables
        self._directories = {str(p) for name in self.contents for p in PurePosixPath(name).parents}

    @classmethod
    def of(cls, definition: Definition, execution: ExecutionEnvironment) -> "ProjectFiles | None":
        if definition.files is None:
            return None
        names = {*definition.directory_variables, *definition.workspace_variables}
        variables = {name: execution.environment[name] for name in names}
        return cls(definition.files, execution.folder, execution.workspace, variables)

    @property
    def prompt(self) -> str:
        """What a model must know of the two places."""
        return (
            f"## Files\n\nYour working directory is the workspace, {self.workspace.root}. Your own "
            f"files are in {self.folder}, which is read-only. File tools look a relative path up "
            "in the workspace, and then among your own files."
        )

    def locate(self, wanted: str, bases: Sequence[str] = ()) -> Path:
        """The absolute path that a model means, which need not exist or be allowed.

        A relative one is looked up in the workspace, in the folder, and then in `bases`, which are
        the directories of the skills in use.
        """
        path = self.destination(wanted)
        if self.workspace.holds(path):
            return path
        candidates = [_normalized(self.folder / base / wanted) for base in reversed(bases)]
        if (name := self.workspace_name(path)) is not None:
            candidates.insert(0, self.folder / name)
        return next((each for each in candidates if self._folder_holds(each)), path)

    def destination(self, wanted: str) -> Path:
        """Where a write to a path goes. It is never looked up in the folder."""
        # A skill's other files name the folder by its variable, and models pass that on.
        wanted = _VARIABLE.sub(lambda found: self._variables.get(found[1], found[0]), wanted, 1)
        return _normalized(self.workspace.root / wanted)

    def workspace_name(self, path: Path) -> str | None:
        return _below(self.workspace.root, path)

    def folder_name(self, path: Path) -> str | None:
        return None if self.workspace_name(path) else _below(self.folder, path)

    def holds(self, path: Path) -> bool:
        return self._folder_holds(path) or self.workspace.holds(path)

    def is_directory(self, path: Path) -> bool:
        return self.folder_name(path) in self._directories or (
            self.workspace.holds(path) and path.is_dir()
        )

    def read(self, path: Path) -> bytes:
        if self.is_directory(path):
            raise ToolError(f"{path} is a directory; list it with Glob.")
        if (name := self.folder_name(path)) in self.contents:
            return self.contents[name or ""]
        self._require(path)
        with self.workspace.resolve(str(path)) as real:
            return self.workspace.read(real)

    def write(self, path: Path, content: bytes) -> None:
        if (name := self.folder_name(path)) is not None:
            raise ToolError(
                f"The agent's own files are read-only. To keep a copy in the workspace, write to "
                f"the relative path {name}."
            )
        with self.workspace.resolve(str(path)) as real:
            self.workspace.write(real, content)

    def files_below(self, directory: Path) -> dict[str, Path]:
        """Every file, by its path from the directory. The workspace's hide the folder's."""
        self._require(directory)
        name = self.workspace_name(directory) or self.folder_name(directory) or "."
        prefix = "" if name == "." else f"{name}/"
        found = {
            each.removeprefix(prefix): self.folder / each
            for each in self.contents
            if each.startswith(prefix)
        }
        if self.workspace.holds(directory):
            found |= {str(p.relative_to(directory)): p for p in self.workspace.files(directory)}
        return dict(sorted(found.items()))

    def names(self, path: Path) -> set[str]:
        """Every absolute and relative path that leads to the same file."""
        # No file tool opens a longer one, and the rules for its directories still hold.
        path = Path(str(path)[:MAX_PATH_CHARACTERS])
        paths = {path, Path(os.path.realpath(path)) if "\0" not in str(path) else path}
        relative = {name for each in paths for name in self._relative_names(each)}
        roots = (self.workspace.root, self.folder)
        absolute = {str(root / name) for name in relative for root in roots}
        return {*map(str, paths), *relative, *absolute}

    def _relative_names(self, path: Path) -> Iterator[str]:
        if name := self.workspace_name(path) or self.folder_name(path):
            # A kubelet keeps a volume's files in a directory such as `..2026_01_01`.
            name = "/".join(dropwhile(_KUBELET_DIRECTORY.fullmatch, name.split("/"))) or "."
            yield name
            yield from self._same_content.get(self.contents.get(name, b""), ())

    @cached_property
    def _same_content(self) -> Mapping[bytes, list[str]]:
        """The folder's paths by content. Packing makes a link a copy, and rules must follow it."""
        copies = defaultdict(list)
        for name, content in self.contents.items():
            if content.strip(b" \t\r\n{}[]"):  # Files that hold nothing are alike by chance.
                copies[content].append(name)
        return copies

    def _folder_holds(self, path: Path) -> bool:
        name = self.folder_name(path)
        return name in self.contents or name in self._directories

    def _require(self, path: Path) -> None:
        if self.holds(path):
            return
        if self.workspace_name(path) is None and self.folder_name(path) is None:
            raise ToolError(f"{path} is outside the workspace and the agent's own files.")
        raise ToolError(f"{path} does not exist.")


def _normalized(path: Path) -> Path:
    # POSIX keeps two slashes at the start.
    return Path("/", os.path.normpath(path).lstrip("/"))


def _below(root: Path, path: Path) -> str | None:
    return str(path.relative_to(root)) if path.is_relative_to(root) else None
