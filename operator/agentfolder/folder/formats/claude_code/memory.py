"""A project's instructions: `CLAUDE.md`, the files that it imports, and `.claude/rules/`."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import translate

from agentfolder.folder.checks.file_kinds import is_unrelated_directory
from agentfolder.folder.checks.paths import is_env_file
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.agent_files import (
    CLAUDE_CODE_PROMPTS,
    FALLBACK_PROMPTS,
    nested_prompt_names,
)
from agentfolder.folder.formats.claude_code.parts.scope import Scope, compile_uncached
from agentfolder.folder.limits import CHARACTERS_PER_VALUE
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.code_blocks import code_blocks
from agentfolder.folder.syntax.frontmatter import split_frontmatter
from agentfolder.folder.syntax.markdown import Body
from agentfolder.folder.syntax.text import decode, is_blank

_MOST_HOPS = 4
_IMPORT = re.compile(r"(?<![^\s(*])@((?>\\ |[^\s`])++)")
_LOOKS_LIKE_FILE = re.compile(r"(\.\.?|~)/.+|.+\.(md|txt|json|ya?ml)")
_COMMENT_START = re.compile(r"^ {0,3}<!--", re.MULTILINE)


def read_memory(scope: Scope, excludes: Sequence[str], *, has_other_prompt: bool) -> str:
    """All of the instructions as one text, each file under a line that says where it applies."""
    memory = _Memory(scope, excludes)
    main = [path for path in CLAUDE_CODE_PROMPTS if scope.root.content(path) is not None]
    main = main or [path for path in FALLBACK_PROMPTS if scope.root.content(path) is not None]
    for path in main:
        memory.add_file(path)
    memory.add_rules()
    names = nested_prompt_names(scope.root)
    for path, _ in scope.root.walk():
        *parents, name = path.split("/")
        is_own = not any(each[0] == "." or is_unrelated_directory(each) for each in parents)
        if parents and name in names and is_own:
            memory.add_file(path, f"files below {'/'.join(parents)}/")
    for path in memory.empty:
        if memory.has_text or has_other_prompt:
            message = "the file has no instructions; write them, or remove it"
            scope.at(path).warn(FolderCode.EMPTY_PROMPT, None, message)
        else:
            loader.report_empty_prompt(scope.at(path), is_optional=True)
    return "\n\n".join(memory.sections)


class _Memory:
    """Collects the files. Each counts once, so imports cannot loop or outgrow the folder."""

    def __init__(self, scope: Scope, excludes: Sequence[str]) -> None:
        self.sections: list[str] = []
        self.empty: list[str] = []
        self.has_text = False
        """Whether a file holds more than imports."""
        self._scope, self._excludes = scope, excludes
        self._patterns: list[re.Pattern[str]] | None = None
        self._seen: set[str] = set()

    def add_file(self, path: str, applies_to: str = "") -> None:
        if path not in self._seen and not self._is_excluded(path):
            # Without its main instructions, it would be another agent.
            file = self._scope.skippable(path) if applies_to else self._scope.at(path)
            if body := self._body(file, path):
                self._add(path, body, applies_to)

    def add_rules(self) -> None:
        rules = []
        for path, _ in self._scope.markdown_files(".claude/rules"):
            if not self._is_excluded(path) and (rule := self._scope.document(path, ("paths",))):
                globs = [glob.strip() for glob, _ in rule.fields.text_or_texts("paths") or ()]
                rules.append((", ".join(globs), path, rule.body))
        # Rules for all files come first, so that what they import is not limited to some.
        for patterns, path, body in sorted(rules, key=lambda rule: bool(rule[0])):
            if path not in self._seen:
                self._add(path, body, patterns and f"files that match {patterns}")

    def _is_excluded(self, path: str) -> bool:
        file = self._scope.at(path)
        cost = sum(1 + len(glob) // CHARACTERS_PER_VALUE for glob in self._excludes)
        if not file.spend_budget(1, cost):
            return True
        if self._patterns is None:
            self._patterns = [compile_uncached(translate(glob)) for glob in self._excludes]
        if not any(each.match(p) for each in self._patterns for p in (path, f"/{path}")):
            return False
        file.note_read()
        message = 'the file is ignored, as "claudeMdExcludes" matches it; remove one of the two'
        file.warn(FolderCode.FILE_IGNORED, None, message)
        return True

    def _body(self, file: FileContext, path: str) -> Body | None:
        if (text := decode(file, self._scope.root.content(path) or b"")) is None:
            return None
        frontmatter, rest = split_frontmatter(text) if path.endswith(".md") else ("", text)
        return Body(rest, frontmatter.count("\n") + 1)

    def _add(self, path: str, body: Body, applies_to: str) -> None:
        self._seen.add(path)
        queue = deque([(path, body, 0)])
        while queue:
            path, body, hops = queue.popleft()
            file = self._scope.at(path)
            text, prose = _without_comments(file, body)
            if is_blank(text):
                self.empty.append(path)
                continue
            self.has_text = self.has_text or not is_blank(_IMPORT.sub("", text))
            limit = f", which apply only to {applies_to}" if applies_to else ""
            self.sections.append(f"Instructions from {path}{limit}:\n\n{text.strip()}")
            for written, line in _imports(file, Body(prose, body.line)):
                if target := self._target(path, written, line, hops):
                    self._seen.add(target)
                    if imported := self._body(self._scope.skippable(target), target):
                        queue.append((target, imported, hops + 1))

    def _target(self, source: str, written: str, line: int, hops: int) -> str | None:
        """The path of a file to import. None if it is there already, or cannot be imported."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), written))
        if path in self._seen:
            return None
        if is_env_file(posixpath.basename(path)):
            code, cause = FolderCode.ENV_FILE, "a .env file is never read; remove the import"
        elif self._scope.root.content(path) is not None:
            if hops < _MOST_HOPS:
                return path
            code, cause = FolderCode.TOO_COMPLEX, "imports go four files deep; import it sooner"
        elif not _LOOKS_LIKE_FILE.fullmatch(written) or self._scope.has(path):
            return None  # a person, a package or a directory
        elif written.startswith("~") or path.startswith(("/", "../")):
            code, cause = FolderCode.FILE_MISSING, "it is outside the folder; copy it in"
        else:
            code, cause = FolderCode.FILE_MISSING, "there is no such file; add it, or fix the path"
        self._scope.at(source).warn(code, line, f"{quoted(written)} is not imported, as {cause}")
        return None


def _without_comments(file: FileContext, body: Body) -> tuple[str, str]:
    """The text without block comments; and with its code blanked as well, on the same lines."""
    text = body.text
    if "@" not in text and "<!--" not in text:
        return text, ""
    if not file.spend_budget(body.line, sum(map(text.count, ("`", "~~~", "<!--")))):
        return text, ""
    prose = _blanked(text, [(block.start, block.end) for block in code_blocks(text)])
    comments = list(_comments(prose))
    edges = [0, *(edge for comment in comments for edge in comment), len(text)]
    kept = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return kept, _blanked(prose, comments)


def _comments(prose: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := _COMMENT_START.search(prose, end)) and (
        closing := prose.find("-->", start.end())
    ) >= 0:
        end = closing + len("-->")
        yield start.start(), end


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, taken = [], 0
    for start, end in spans:
        filler = "\n".join("`" * len(line) for line in text[start:end].split("\n"))
        pieces += [text[taken:start], filler]
        taken = end
    return "".join(pieces) + text[taken:]


def _imports(file: FileContext, prose: Body) -> Iterator[tuple[str, int]]:
    """What follows each `@`, and its line."""
    line, position = prose.line, 0
    if file.spend_budget(line, prose.text.count("@")):
        for found in _IMPORT.finditer(prose.text):
            line += prose.text.count("\n", position, found.start())
            position = found.start()
            if written := found[1].partition("#")[0].rstrip(".,;:!?)*\"'").replace("\\ ", " "):
                yield written, line
