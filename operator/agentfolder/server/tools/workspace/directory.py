"""The workspace directory, and the check that keeps every tool's path inside it."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentfolder.server.tools.base import MAX_MESSAGE_BYTES, ToolError

MAX_PATH_CHARACTERS = 4096
"""As in Linux. Resolving a path takes time that grows with the square of its length."""


class Workspace:
    """An agent's working directory. Pass each path from a model through `resolve`."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))

    @contextmanager
    def resolve(self, wanted: str) -> Iterator[Path]:
        """The real path of `wanted`. The system's errors within the block become ToolError."""
        if len(wanted) > MAX_PATH_CHARACTERS:
            raise ToolError(f"The path is too long: over {MAX_PATH_CHARACTERS} characters.")
        try:
            path = None if "\0" in wanted else self._real_path_inside(self.root / wanted)
            if path is None:
                raise ToolError(f"{wanted} is outside the workspace.")
            self.root.mkdir(parents=True, exist_ok=True)
            yield path
        except OSError as error:
            raise ToolError(f"{wanted}: {error.strerror}.") from None

    def holds(self, path: Path) -> bool:
        """Whether the path exists in the workspace, and leads nowhere else."""
        is_inside = path.is_relative_to(self.root) and os.path.exists(path)
        return is_inside and self._real_path_inside(path) is not None

    def _real_path_inside(self, path: Path) -> Path | None:
        real = os.path.realpath(path)
        # At a loop of links realpath gives up, and leaves the links behind it unresolved.
        settled = os.path.realpath(real) == real
        return Path(real) if settled and Path(real).is_relative_to(self.root) else None

    def relative_name(self, path: Path) -> str:
        return str(path.relative_to(self.root))

    def files(self, directory: Path) -> list[Path]:
        """The regular files below a directory. Linked directories and `.git` are not entered."""
        found = []
        for parent, directories, names in os.walk(directory):
            directories[:] = [name for name in directories if name != ".git"]
            paths = (Path(parent, name) for name in names)
            found += [path for path in paths if self._real_path_inside(path) and path.is_file()]
        return sorted(found)

    def read(self, path: Path) -> bytes:
        size = path.stat().st_size
        self._require_regular(path)
        if size > MAX_MESSAGE_BYTES:
            limit = MAX_MESSAGE_BYTES // 1024**2
            raise ToolError(
                f"{self.relative_name(path)} is larger than {limit} MiB; search it with grep."
            )
        return path.read_bytes()

    def write(self, path: Path, content: bytes) -> None:
        """Writes a file atomically: a full disk or a kill leaves the old file."""
        if exists := path.exists():
            self._require_regular(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            temporary.write_bytes(content)
            if exists:
                shutil.copymode(path, temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)

    def _require_regular(self, path: Path) -> None:
        # Opening a named pipe would wait for ever.
        if not path.is_file():
            raise ToolError(f"{self.relative_name(path)} is not a regular file.")
