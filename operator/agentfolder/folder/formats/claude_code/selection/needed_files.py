"""Takes what an agent's prompts, hooks and servers plainly need from the rest of a repository."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from agentfolder.folder.checks.file_kinds import is_document, is_prose
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.formats.claude_code.selection import manifests
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.mentions import (
    Mention,
    mentions,
    package_scripts,
    python_modules,
)
from agentfolder.folder.formats.claude_code.selection.patterns import Pattern, covers
from agentfolder.folder.formats.claude_code.selection.repository import BUILD_FILE, is_source

_MOST_PROGRAM_FILES = 200
_MOST_DOCUMENTS = 50
_SCRIPT = re.compile(r"(.*/)?(scripts?|bin|tools|hooks)/.*|.*\.(ba)?sh")
_APPLICATION_CODE = re.compile(r"(.*/)?(src|lib|app|tests?)(/.*)?")
_FILE_PATH = re.compile(r"[^/]++/.*\.\w+")
_IMPLIED_ENDINGS = (".js", ".ts", ".mjs", ".cjs", "/index.js", "/index.ts")


class Referrer(Enum):
    """What names a path, itself or through its scripts."""

    PROMPT = auto()
    """`CLAUDE.md` or a rule. It describes the repository, so it names much that is not needed."""
    PART = auto()
    """A skill, command or subagent."""
    HOOK = auto()
    SERVER = auto()


class _Text(NamedTuple):
    """Where a path is named."""

    referrer: Referrer
    directory: str
    is_script: bool = False

    @property
    def is_automatic(self) -> bool:
        """Whether it runs without the model, which could do without a file."""
        return self.referrer in (Referrer.HOOK, Referrer.SERVER)

    @property
    def is_command(self) -> bool:
        return self.is_automatic and not self.is_script

    @property
    def starts_server(self) -> bool:
        return self.referrer is Referrer.SERVER and not self.is_script

    @property
    def is_markdown(self) -> bool:
        return not (self.is_automatic or self.is_script)


class NeededFiles:
    """Follows imports and programs to what they name in turn, but not documents."""

    def __init__(
        self,
        chosen: ChosenPaths,
        top: str,
        *,
        is_plugin: bool = False,
        denied: Sequence[Pattern] = (),
    ) -> None:
        self._chosen, self._root = chosen, chosen.root
        self._top = top
        """The directory of the project or plugin."""
        self._is_plugin = is_plugin
        self._denied = denied
        """What the agent may not read, in lower case."""
        self._named_by_hooks: set[str] = set()
        self._followed: set[tuple[str, _Text]] = set()
        self._pending: deque[tuple[str, _Text]] = deque()

    def follow_file(self, path: str, referrer: Referrer) -> None:
        self._follow_later(path, referrer, is_script=False)
        self._follow_pending()

    def follow_command(self, command: str, referrer: Referrer) -> None:
        self._pending.append((command, _Text(referrer, self._top)))
        self._follow_pending()

    def missed_by_hooks(self) -> Iterator[str]:
        return (path for path in sorted(self._named_by_hooks) if not self._chosen.includes(path))

    def _follow_later(self, path: str, referrer: Referrer, *, is_script: bool) -> None:
        text = _Text(referrer, posixpath.dirname(path), is_script)
        if (path, text) not in self._followed and self._chosen.includes(path):
            self._followed.add((path, text))
            self._pending.append(((self._root.content(path) or b"").decode(errors="replace"), text))

    def _follow_pending(self) -> None:
        while self._pending:
            self._take_named(*self._pending.popleft())

    def _take_named(self, content: str, text: _Text) -> None:
        for mention in mentions(content):
            for path in self._candidates(mention, text):
                if self._root.file_size(path) is not None:
                    self._take_file(path, mention, text)
                elif self._root.directory(path):
                    self._take_directory(path, mention, text)
        if not text.is_markdown:
            for module in python_modules(content):
                self._take_module(module, text)
        if text.is_automatic and not self._is_plugin:
            for name in package_scripts(content):
                self._take_package_script(name, text.referrer)

    def _candidates(self, mention: Mention, text: _Text) -> Iterator[str]:
        # In a script, `__dirname + "/x.js"` leaves the word `/x.js`.
        relative = mention.path.removeprefix("/") if text.is_script else mention.path
        # A plugin's "README.md" or "docs/" is that of the project in which it is used.
        is_foreign = self._is_plugin and not (mention.is_explicit or _FILE_PATH.fullmatch(relative))
        for base in dict.fromkeys((text.directory,) if is_foreign else (text.directory, self._top)):
            path = posixpath.normpath(posixpath.join(base, relative))
            if path != "." and not path.startswith(("/", "../")) and self._is_below_top(path):
                yield path
                if text.is_script and mention.is_run:
                    yield from (path + ending for ending in _IMPLIED_ENDINGS)

    def _take_file(self, path: str, mention: Mention, text: _Text) -> None:
        is_run = mention.is_run or text.starts_server or bool(_SCRIPT.fullmatch(path))
        is_run = is_run or (text.is_automatic and mention.is_explicit)
        is_program = (is_run or text.is_command) and self._is_program(path)
        if text.referrer is Referrer.HOOK and (is_program or not self._is_kept_out(path, mention)):
            self._named_by_hooks.add(path)
        if mention.is_import and text.is_markdown:
            self._chosen.require(path)
            if is_prose(path):
                self._follow_later(path, text.referrer, is_script=False)
        elif is_program:
            self._take_program(path, text, is_required=is_run and text.is_automatic)
        elif _is_needed_data(path, mention, text):
            self._take_mentioned(path)

    def _is_kept_out(self, path: str, mention: Mention) -> bool:
        """Whether the user has left it out, or a guard names it as a rule does."""
        return self._chosen.is_refused(path) or (self._is_denied(path) and not mention.is_explicit)

    def _is_program(self, path: str) -> bool:
        if "." in posixpath.basename(path):
            return is_source(path)
        return self._root.is_executable(path) or (self._root.content(path) or b"")[:2] == b"#!"

    def _take_program(self, path: str, text: _Text, *, is_required: bool) -> None:
        directory, is_server = posixpath.dirname(path), text.starts_server
        is_application = _APPLICATION_CODE.fullmatch(directory) and not _SCRIPT.fullmatch(path)
        if is_required:
            self._chosen.require(path)
        elif not (is_application and text.referrer is Referrer.PROMPT):
            self._take_mentioned(path)
        if not self._chosen.includes(path):
            return
        if directory != self._top and (is_server or not is_application):
            if is_required:  # It may be a build's output, which git ignores.
                self._chosen.private.required.add(directory)
            self._take_mentioned(directory)
        if is_server:
            self._take_build_files(directory)
        if text.referrer is not Referrer.PROMPT:
            self._follow_later(path, text.referrer, is_script=True)

    def _take_build_files(self, directory: str) -> None:
        """The nearest ones, from which node and uv learn how to run a program."""
        for parent in (*filter(self._is_below_top, with_parents(directory)), self._top):
            found = self._root.directory(parent)
            if names := list(filter(BUILD_FILE.fullmatch, found.files if found else ())):
                for name in names:
                    self._take_mentioned(posixpath.join(parent, name))
                return

    def _take_directory(self, path: str, mention: Mention, text: _Text) -> None:
        if text.starts_server:
            self._take_mentioned(path)
        elif mention.is_explicit or (text.is_markdown and "/" in mention.path):
            files = self._chosen.files_at(path, _MOST_DOCUMENTS) or {}
            if not any(is_source(file) and not _SCRIPT.fullmatch(file) for file in files):
                takes_all = mention.is_explicit or text.referrer is Referrer.PART
                self._take_files({f: n for f, n in files.items() if takes_all or is_prose(f)})

    def _take_module(self, name: str, text: _Text) -> None:
        for base in (text.directory, self._top, posixpath.join(self._top, "src")):
            path = posixpath.join(base, name)
            if self._root.file_size(f"{path}.py") is not None:
                (self._chosen.require if text.is_automatic else self._take_mentioned)(f"{path}.py")
                self._follow_later(f"{path}.py", text.referrer, is_script=True)
            elif any(file.endswith(".py") for file in self._root.below(path).files):
                self._take_mentioned(path)

    def _take_package_script(self, name: str, referrer: Referrer) -> None:
        command = manifests.package_scripts(self._root, "package.json").get(name)
        if command and (entry := (command, _Text(referrer, ""))) not in self._followed:
            self._take_mentioned("package.json")
            self._followed.add(entry)
            self._pending.append(entry)

    def _take_mentioned(self, path: str) -> None:
        self._take_files(self._chosen.files_at(path, _MOST_PROGRAM_FILES) or {})

    def _take_files(self, files: dict[str, int]) -> None:
        """All or none of those that the agent may read."""
        new = {
            path: size
            for path, size in files.items()
            if not (self._chosen.includes(path) or self._is_denied(path))
        }
        if new and self._chosen.has_room_for(new):
            for path in new:
                self._chosen.take(path)

    def _is_denied(self, path: str) -> bool:
        return covers(self._denied, path.lower())

    def _is_below_top(self, path: str) -> bool:
        return not self._top or path.startswith(f"{self._top}/")


def _is_needed_data(path: str, mention: Mention, text: _Text) -> bool:
    if mention.is_explicit or path.endswith(".md"):
        return True
    if text.is_script and mention.is_run:
        return is_document(path)
    if text.referrer is Referrer.HOOK:  # A guard names a file to keep the agent away from it.
        return False
    is_told_to_read = not text.is_script and text.referrer is not Referrer.PROMPT
    return is_document(path) if is_told_to_read else is_prose(path)
