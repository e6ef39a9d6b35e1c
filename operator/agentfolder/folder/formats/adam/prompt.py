"""An agent's prompt: its body and parts, with `{{placeholders}}` filled from `vars`."""

import re

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.names import is_markdown_file, is_skipped
from agentfolder.folder.formats.loader import report_empty_prompt
from agentfolder.folder.limits import MAX_FOLDER_BYTES
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import LocatedText
from agentfolder.folder.syntax.markdown import Body, body_of
from agentfolder.folder.syntax.templates import VARIABLE_NAME
from agentfolder.folder.syntax.text import decode, is_blank

_LONG_PROMPT = 30_000
# Escapes, a placeholder, or an unclosed one. That takes the rest, so the scan stays linear.
_BRACES = re.compile(r"(?>\{\{\{\{)++|\{\{(?:(.*?)\}\}|([^\n]*).*)", re.DOTALL)
_ESCAPE = "or {{{{ for literal braces"


def read_prompt(
    file: FileContext,
    body: Body,
    parts: Directory,
    variables: dict[str, LocatedText | None] | None,
    *,
    body_required: bool,
) -> str:
    pieces = [(file, body)]
    all_read = True
    for name in parts.names():
        if is_markdown_file(parts, name) and (name.lower() == "readme.md" or not is_skipped(name)):
            part = file.context.at(parts.path_of(name))
            text = decode(part, parts.files[name])
            all_read &= text is not None
            pieces.append((part, body_of(text or "")))
            if text is not None and is_blank(text):
                part.warn(FolderCode.EMPTY_PROMPT, None, "this part is empty; restore or remove it")
    pieces = [(source, piece) for source, piece in pieces if piece.text]
    if not body.text and (body_required or (all_read and not pieces)):
        message = "the prompt is empty; write instructions in the body, below the frontmatter"
        file.error(FolderCode.EMPTY_PROMPT, body.line if body_required else None, message)
    if sum(len(piece.text) + 2 for _, piece in pieces) - 2 > _LONG_PROMPT:
        message = f"the prompt is over {_LONG_PROMPT:,} characters; move detail into skills"
        file.warn(FolderCode.LONG_PROMPT, None, message)
    filler = _PlaceholderFiller(variables)
    prompt = "\n\n".join(filler.fill(source, piece) for source, piece in pieces)
    filler.check_variables(file, all_read=all_read)
    # Invisible characters, or vars that hold only space. After an error, text is missing anyway.
    if is_blank(prompt) and not file.context.log.has_errors:
        report_empty_prompt(file, body.line)
    return prompt


class _PlaceholderFiller:
    def __init__(self, variables: dict[str, LocatedText | None] | None) -> None:
        self._variables = variables or {}
        self._variables_known = variables is not None
        self._used: set[str] = set()
        self._scanned_all = True

    def fill(self, file: FileContext, body: Body) -> str:
        text, line = body
        output: list[str] = []
        taken = counted = 0
        for found in _BRACES.finditer(text):
            line += text.count("\n", counted, found.start())
            value = self._value(file, line, found)
            output += text[taken : found.start()], value
            counted, taken = found.span()
            if file.is_full or not _spend_prompt_budget(file, line, value):
                self._scanned_all = False
                return ""
        return "".join(output) + text[taken:]

    def check_variables(self, file: FileContext, *, all_read: bool) -> None:
        for name, value in self._variables.items():
            if value and name in self._used and not value.text:
                message = f"var {quoted(name)} is used but empty; give it a value"
                file.error(FolderCode.EMPTY_VAR, value.line, message)
            elif value and name not in self._used and all_read and self._scanned_all:
                message = f"var {quoted(name)} is never used; put it in the prompt, or remove it"
                file.error(FolderCode.UNUSED_VAR, value.line, message)

    def _value(self, file: FileContext, line: int, found: re.Match[str]) -> str:
        inside, unclosed = found.groups()
        if inside is None and unclosed is None:
            return "{" * (len(found[0]) // 2)
        name = (inside or "").strip()
        if not VARIABLE_NAME.fullmatch(name):
            # The var that was meant should not be called unused as well.
            self._used.update(VARIABLE_NAME.findall(unclosed or name))
            fault = "is never closed" if inside is None else "is no name" if name else "is empty"
            message = f"a placeholder {fault}; write {{{{name}}}}, {_ESCAPE}"
            file.error(FolderCode.INVALID_PLACEHOLDER, line, message)
            return ""
        self._used.add(name)
        if self._variables_known and name not in self._variables:
            fix = file.suggest(name, self._variables, f"declare it there, {_ESCAPE}")
            file.error(
                FolderCode.UNKNOWN_VAR, line, f"placeholder {quoted(name)} is not in vars; {fix}"
            )
        value = self._variables.get(name)
        return value.text if value else ""


def _spend_prompt_budget(file: FileContext, line: int, value: str) -> bool:
    """Whether the value still fits the budget. A long var in many places would fill all memory."""
    context = file.context
    if context.prompt_characters_left < 0 or not file.spend_budget(line):
        return False
    context.prompt_characters_left -= len(value)
    if context.prompt_characters_left < 0:
        message = f"vars expand the prompts past {MAX_FOLDER_BYTES >> 20} MiB; shorten them"
        file.error(FolderCode.TOO_COMPLEX, line, message)
    return context.prompt_characters_left >= 0
