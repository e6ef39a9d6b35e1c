"""Read the file of `--callers`, and again whenever it changes."""

import json
import logging
import stat
from contextlib import suppress
from pathlib import Path

import yaml

from agentfolder.api.base import without_nulls
from agentfolder.api.callers import CallersFile
from agentfolder.api.schema import check_fields

SHOWN_PROBLEMS = 5

log = logging.getLogger(__name__)


class CallersFileError(Exception):
    """The file cannot be used. The message goes on from the file's name, and quotes no value."""


def read_callers(path: Path) -> CallersFile:
    """The file's content. A missing or empty file has no callers. Raises CallersFileError."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise CallersFileError("is not a regular file")
        document = without_nulls(_parse(path.read_bytes()))
    except FileNotFoundError:
        document = None
    except OSError as problem:
        raise CallersFileError(f"cannot be read ({problem.strerror})") from problem
    except RecursionError:
        raise CallersFileError("is nested too deeply") from None
    if document is None:
        return CallersFile()
    if not isinstance(document, dict):
        raise CallersFileError("must hold a map with the key callers")
    if problems := check_fields(CallersFile, document, "")[:SHOWN_PROBLEMS]:
        listed = "; ".join(f"{field.removeprefix('.')}: {message}" for field, message in problems)
        raise CallersFileError(f"is not valid: {listed}")
    return CallersFile.model_validate(document)


def _parse(content: bytes) -> object:
    with suppress(ValueError):  # YAML would refuse JSON that is indented with tabs.
        return json.loads(content)
    try:
        return yaml.safe_load(content)
    except (yaml.YAMLError, ValueError) as problem:
        mark = getattr(problem, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise CallersFileError(f"is neither JSON nor YAML in UTF-8{where}") from None


class CallersFileWatcher:
    """The file's current content, for the price of one `stat` while it stays the same."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._none = self._content = CallersFile()
        self._version: tuple[int, ...] | None = None
        self._problem = ""

    def current(self) -> CallersFile:
        """The same object until the file changes. An unusable file has no callers."""
        if self._path and (version := _version(self._path)) != self._version:
            try:
                self._content, self._version, self._problem = read_callers(self._path), version, ""
            except CallersFileError as problem:
                self._fail(problem, version)
        return self._content

    def _fail(self, problem: CallersFileError, version: tuple[int, ...]) -> None:
        if str(problem) != self._problem:
            error = f"{self._path} {problem}"
            log.warning("the callers of --callers are locked out", extra={"error": error})
        self._content, self._problem = self._none, str(problem)
        # A fault such as too many open files passes without a change to the file.
        self._version = None if isinstance(problem.__cause__, OSError) else version


def _version(path: Path) -> tuple[int, ...]:
    """What differs after an edit in place, and after the kubelet has swapped its `..data` link."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
