"""The placeholders in the text of skills, subagents, hooks and MCP servers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import Argument, CommandPart, InlineShell
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.limits import CHARACTERS_PER_VALUE
from agentfolder.folder.messages import quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.code_blocks import code_blocks
from agentfolder.folder.syntax.markdown import Body
from agentfolder.folder.syntax.templates import Template, VariableReference, with_defaults

SESSION_VARIABLES = ("CLAUDE_SESSION_ID", "CLAUDE_CODE_SESSION_ID")
_OPTION = "user_config."
_BRACED = re.compile(r"\$\{(?P<braced>[\w.-]++)\}")
_OPTION_REFERENCE = re.compile(r"\$\{(?P<braced>user_config\.[\w.-]++)\}")
_IN_COMMAND = re.compile(
    rf"{_BRACED.pattern}|(?P<escape>\\)?\$(?:ARGUMENTS(?:\[(?P<index>[0-9]{{1,4}})\])?"
    r"|(?P<position>[0-9]{1,2})(?!\w|[.,][0-9])"  # $1.50 is a price
    r"|(?P<name>[A-Za-z_]\w*+(?>-\w++)*+))"
)
_SHELL_IS_OFF = "[This shell command was not run, as the project's settings turn that off.]"

_Part = TypeVar("_Part")
_Text = str | VariableReference


def option_variable(key: str) -> str:
    return "CLAUDE_PLUGIN_OPTION_" + re.sub(r"[^A-Za-z0-9]", "_", key).upper()


def prompt_template(scope: Scope, file: FileContext, body: Body) -> Template:
    """A subagent's prompt."""
    return Template(_Placeholders(scope, file, body).references(body.text, 0))


def hook_template(scope: Scope, file: FileContext, word: Body, *, in_shell: bool) -> Template:
    """A hook's command, or one of its arguments."""
    if in_shell and scope.plugin and _OPTION_REFERENCE.search(word.text):
        message = (
            "a shell would run what ${user_config...} holds; "
            'read $CLAUDE_PLUGIN_OPTION_<KEY>, or give the hook "args"'
        )
        file.error(FolderCode.INVALID_REFERENCE, word.line, message)
    placeholders = _Placeholders(scope, file, word, shows_secrets=True)
    return Template(placeholders.references(word.text, 0))


def server_template(scope: Scope, text: str) -> Template:
    """A value of an MCP server, in which any variable may stand."""

    def option(found: re.Match[str]) -> str:
        variable = option_variable(found["braced"].removeprefix(_OPTION))
        is_optional = variable in scope.options and not scope.options[variable].has_value
        return "${" + variable + ":-" * is_optional + "}"

    return with_defaults(_OPTION_REFERENCE.sub(option, text))


def command_text(
    scope: Scope, file: FileContext, body: Body, directory: str, names: Sequence[str]
) -> tuple[CommandPart, ...]:
    """The body of a skill or command. `names` are those of its arguments, in order."""
    return _joined(_CommandText(scope, file, body, directory, names).parts())


def as_prompt(parts: Iterable[CommandPart]) -> Iterator[_Text]:
    """A skill's text where it gets no arguments and runs nothing."""
    for part in parts:
        if isinstance(part, InlineShell):
            yield from ("`", *as_prompt(part.parts), "`")
        else:
            yield part.otherwise if isinstance(part, Argument) else part


def _joined(parts: Iterable[str | _Part]) -> tuple[str | _Part, ...]:
    """With neighbouring texts made one, and empty ones dropped."""
    joined: list[str | _Part] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        items = list(run)
        joined += ["".join(map(str, items))] if is_text else items
    return tuple(part for part in joined if part != "")


class _Placeholders:
    """Parses the `${...}` of one text."""

    def __init__(
        self, scope: Scope, file: FileContext, body: Body, *, shows_secrets: bool = False
    ) -> None:
        self._scope, self._file, self._body = scope, file, body
        self._shows_secrets = shows_secrets
        self._position, self._line = 0, body.line

    def references(self, text: str, start: int) -> tuple[_Text, ...]:
        return self._split(_BRACED, text, start, self._braced)

    def _split(
        self,
        pattern: re.Pattern[str],
        text: str,
        start: int,
        replace: Callable[[re.Match[str]], Iterable[_Part]],
    ) -> tuple[str | _Part, ...]:
        parts: list[str | _Part] = []
        taken = 0
        if self._file.spend_budget(self._line, text.count("$")):
            for found in pattern.finditer(text):
                self._move_to(start + found.start())
                parts += [text[taken : found.start()], *replace(found)]
                taken = found.end()
        return _joined([*parts, text[taken:]])

    def _move_to(self, position: int) -> None:
        self._line += self._body.text.count("\n", self._position, position)
        self._position = max(position, self._position)

    def _braced(self, found: re.Match[str]) -> list[_Text]:
        name = found["braced"]
        if name in self._scope.directories:
            return [VariableReference(name)]
        if self._scope.plugin and name.startswith(_OPTION):
            return [self._option(name.removeprefix(_OPTION)) or found[0]]
        return [found[0]]

    def _option(self, key: str) -> VariableReference | None:
        option = self._scope.options.get(variable := option_variable(key))
        if option and (self._shows_secrets or not option.is_sensitive):
            return VariableReference(variable, None if option.has_value else "")
        if not self._scope.options and not self._shows_secrets:
            return None  # a text about plugins, and no use of an option
        cause = (
            "is sensitive, so the model never sees it; use it in a hook or an MCP server"
            if option
            else 'is not declared, so it stays as written; add it to "userConfig"'
        )
        self._file.warn(FolderCode.INVALID_REFERENCE, self._line, f"option {quoted(key)} {cause}")
        return None


class _CommandText(_Placeholders):
    """Also parses arguments, shell commands and the variables that only a skill has."""

    def __init__(
        self, scope: Scope, file: FileContext, body: Body, directory: str, names: Sequence[str]
    ) -> None:
        super().__init__(scope, file, body)
        self._positions = {name: position for position, name in enumerate(names)}
        self._own_variables: dict[str, list[_Text]] = {
            "CLAUDE_SKILL_DIR": [
                VariableReference(scope.root_variable),
                f"/{directory}".rstrip("/"),
            ],
            "CLAUDE_SESSION_ID": [VariableReference("CLAUDE_SESSION_ID")],
            "CLAUDE_EFFORT": [VariableReference("CLAUDE_EFFORT", "medium")],
        }

    def parts(self) -> Iterator[CommandPart]:
        text, taken = self._body.text, 0
        may_run = "!`" in text or "`!" in text
        may_run = may_run and self._file.spend_budget(self._line, text.count("`"))
        for block in code_blocks(text) if may_run else ():
            if block.is_marked and block.code.strip():
                yield from self._split(_IN_COMMAND, text[taken : block.start], taken, self._replace)
                self._move_to(block.start)
                yield self._shell(block.code.strip(), block.start, is_first=not taken)
                taken = block.end
        yield from self._split(_IN_COMMAND, text[taken:], taken, self._replace)

    def _shell(self, code: str, start: int, *, is_first: bool) -> str | InlineShell:
        if not self._scope.runs_inline_shell:
            return _SHELL_IS_OFF
        if is_first:
            reason = "the text takes in the output of a shell command"
            self._file.needs_permission(Permission.SHELL, self._line, reason, optional=True)
        return InlineShell(self._split(_IN_COMMAND, code, start, self._replace))

    def _replace(self, found: re.Match[str]) -> Sequence[_Text | Argument]:
        if found["braced"]:
            parts = self._own_variables.get(found["braced"]) or self._braced(found)
            # A long path, many times over, would outgrow the file.
            cost = sum(len(part) for part in parts if isinstance(part, str)) // CHARACTERS_PER_VALUE
            return parts if self._file.spend_budget(self._line, cost) else ()
        if name := found["name"]:
            return self._named(found, name)
        if found["escape"]:
            return [found[0][1:]]
        index = found["index"] or found["position"]
        return [Argument(int(index), found[0]) if index else Argument()]

    def _named(self, found: re.Match[str], word: str) -> Sequence[str | Argument]:
        name = word if word in self._positions else word.partition("-")[0]
        if name not in self._positions:
            return [found[0]]
        if found["escape"]:
            return [found[0][1:]]
        return [Argument(self._positions[name]), word.removeprefix(name)]
