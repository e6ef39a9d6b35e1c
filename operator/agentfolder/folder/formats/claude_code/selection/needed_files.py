"""Takes what an agent's prompts, hooks and servers plainly need from the rest of a repository."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from enum import Enum, auto

from agentfolder.folder.checks.file_kinds import is_document, is_prose
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.mentions import (
    Mention,
    mentions,
    python_modules,
)
from agentfolder.folder.formats.claude_code.selection.repository import BUILD_FILE, is_source

_MOST_PROGRAM_FILES = 200
_MOST_DOCUMENTS = 50
_SCRIPT = re.compile(r"(.*/)?(scripts?|bin|tools|hooks)/.*|.*\.(ba)?sh")
_APPLICATION_CODE = re.compile(r"(.*/)?(src|lib|app|tests?)(/.*)?")
# A prompt or a guard names such a file to keep the agent away from it.
_SECRET = re.compile(r"secret|credential|passw|token|private|key|service.?account|\.pem$", re.I)
_FILE_PATH = re.compile(r"[^/]++/.*\.\w+")
_IMPLIED_ENDINGS = (".js", ".ts", ".mjs", ".cjs", "/index.js", "/index.ts")


class Referrer(Enum):
    """The kind of text that names a path."""

    PROMPT = auto()
    """`CLAUDE.md` or a rule. It describes the repository, so it names much that is not needed."""
    PART = auto()
    """A skill, command or subagent."""
    SCRIPT = auto()
    HOOK = auto()
    SERVER = auto()


class NeededFiles:
    """Follows imports and programs to what they name in turn, but not documents."""

    def __init__(self, chosen: ChosenPaths, top: str, *, is_plugin: bool = False) -> None:
        self._chosen, self._root = chosen, chosen.root
        self._top = top
        """The directory of the project or plugin."""
        self._is_plugin = is_plugin
        self._followed: set[str] = set()
        self._pending: deque[tuple[str, Referrer]] = deque()

    def follow_file(self, path: str, referrer: Referrer) -> None:
        self._follow_later(path, referrer)
        self._follow_pending()

    def follow_command(self, command: str, referrer: Referrer) -> None:
        self._take_named(command, self._top, referrer)
        self._follow_pending()

    def _follow_later(self, path: str, referrer: Referrer) -> None:
        if path not in self._followed and self._chosen.includes(path):
            self._followed.add(path)
            self._pending.append((path, referrer))

    def _follow_pending(self) -> None:
        while self._pending:
            path, referrer = self._pending.popleft()
            text = (self._root.content(path) or b"").decode(errors="replace")
            self._take_named(text, posixpath.dirname(path), referrer)

    def _take_named(self, text: str, directory: str, referrer: Referrer) -> None:
        for mention in mentions(text):
            for path in self._candidates(mention, directory, referrer):
                if self._root.file_size(path) is not None:
                    self._take_file(path, mention, referrer)
                elif self._root.directory(path):
                    self._take_directory(path, mention, referrer)
        if referrer not in (Referrer.PROMPT, Referrer.PART):
            for module in python_modules(text):
                self._take_module(module, directory)

    def _candidates(self, mention: Mention, directory: str, referrer: Referrer) -> Iterator[str]:
        # In a script, `$(dirname "$0")/x.sh` leaves the word `/x.sh`.
        is_script = referrer is Referrer.SCRIPT
        relative = mention.path.removeprefix("/") if is_script else mention.path
        # A plugin's "README.md" or "docs/" is that of the project in which it is used.
        is_foreign = self._is_plugin and not (mention.is_explicit or _FILE_PATH.fullmatch(relative))
        for base in dict.fromkeys((directory,) if is_foreign else (directory, self._top)):
            path = posixpath.normpath(posixpath.join(base, relative))
            if path not in (".", self._top) and not path.startswith(("/", "../")):
                yield path
                if is_script and mention.is_run:
                    yield from (path + ending for ending in _IMPLIED_ENDINGS)

    def _take_file(self, path: str, mention: Mention, referrer: Referrer) -> None:
        is_command = referrer in (Referrer.HOOK, Referrer.SERVER)
        if mention.is_import and referrer in (Referrer.PROMPT, Referrer.PART):
            self._chosen.take(path)
            if is_prose(path):
                self._follow_later(path, referrer)
        elif self._is_program(path, mention, is_command):
            self._take_program(path, referrer)
        elif _is_needed_data(path, mention, referrer):
            self._chosen.take_if_it_fits(path)

    def _is_program(self, path: str, mention: Mention, is_command: bool) -> bool:
        is_run = mention.is_run or bool(_SCRIPT.fullmatch(path))
        if is_source(path):
            return is_command or is_run
        has_extension = "." in posixpath.basename(path)
        return not has_extension and "/" in mention.path and (is_command or is_run)

    def _take_program(self, path: str, referrer: Referrer) -> None:
        directory = posixpath.dirname(path)
        is_application = _APPLICATION_CODE.fullmatch(directory) and not _SCRIPT.fullmatch(path)
        if referrer in (Referrer.HOOK, Referrer.SERVER):
            self._chosen.take(path)
        elif (is_application and referrer is Referrer.PROMPT) or not self._chosen.take_if_it_fits(
            path
        ):
            return
        if directory != self._top and (referrer is Referrer.SERVER or not is_application):
            self._chosen.take_if_it_fits(directory, _MOST_PROGRAM_FILES)
        if referrer is Referrer.SERVER:
            self._take_build_files(directory)
        if referrer is not Referrer.PROMPT:
            self._follow_later(path, Referrer.SCRIPT)

    def _take_build_files(self, directory: str) -> None:
        """The nearest ones, from which node and uv learn how to run a program."""
        for parent in (*with_parents(directory), ""):
            found = self._root.directory(parent)
            if names := list(filter(BUILD_FILE.fullmatch, found.files if found else ())):
                for name in names:
                    self._chosen.take_if_it_fits(posixpath.join(parent, name))
                return

    def _take_directory(self, path: str, mention: Mention, referrer: Referrer) -> None:
        if referrer is Referrer.SERVER:
            self._chosen.take_if_it_fits(path, _MOST_PROGRAM_FILES)
        elif mention.is_explicit or (referrer is Referrer.PART and "/" in mention.path):
            files = self._chosen.files_at(path, _MOST_DOCUMENTS) or {}
            is_code = any(is_source(file) and not _SCRIPT.fullmatch(file) for file in files)
            if files and not is_code and not any(map(_may_be_secret, files)):
                self._chosen.take_if_it_fits(path)

    def _take_module(self, name: str, directory: str) -> None:
        for base in (directory, self._top, posixpath.join(self._top, "src")):
            path = posixpath.join(base, name)
            if self._root.file_size(f"{path}.py") is not None:
                self._chosen.take_if_it_fits(f"{path}.py")
                self._follow_later(f"{path}.py", Referrer.SCRIPT)
            elif any(file.endswith(".py") for file in self._root.below(path).files):
                self._chosen.take_if_it_fits(path, _MOST_PROGRAM_FILES)


def _is_needed_data(path: str, mention: Mention, referrer: Referrer) -> bool:
    if _may_be_secret(path):
        return False
    if mention.is_explicit or is_prose(path):
        return True
    is_beside_script = referrer is Referrer.SCRIPT and mention.is_run
    is_told_to_read = referrer in (Referrer.PART, Referrer.HOOK, Referrer.SERVER)
    return is_document(path) and (is_beside_script or is_told_to_read)


def _may_be_secret(path: str) -> bool:
    return bool(_SECRET.search(path)) and not (path.endswith(".md") or is_source(path))
