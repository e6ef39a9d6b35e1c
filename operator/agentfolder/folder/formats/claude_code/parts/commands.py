"""Skills and command files, both of which become commands."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import DEFAULT_SUBAGENT, NOTHING, Argument, Command
from agentfolder.folder.files import SKILL_FILE
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.claude_code.parts import placeholders
from agentfolder.folder.formats.claude_code.parts.hooks import read_frontmatter_hooks
from agentfolder.folder.formats.claude_code.parts.scope import (
    PartFile,
    Scope,
    flag,
    free_aliases,
    model_alias,
    strict_fields,
    warn_of_near_misses,
    warn_of_no_effect,
)
from agentfolder.folder.formats.claude_code.parts.tool_rules import read_rules
from agentfolder.folder.formats.claude_code.parts.tools import tool_list
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument
from agentfolder.folder.syntax.nodes import NodeKind

_GUARDS = ("disable-model-invocation", "user-invocable", "disallowed-tools", "hooks")
_KEYS = (
    *("name", "description", "when_to_use", "argument-hint", "arguments", "allowed-tools"),
    *("model", "effort", "context", "agent", "background", "paths", "shell", *_GUARDS),
    *("allowedTools", "allowed_tools"),  # no slips for the keys that guard
)
_LONGEST_DESCRIPTION = 1536
_NAME = re.compile(r"[^\s/]{1,255}")


class CommandFile(NamedTuple):
    """A command, and the frontmatter that it came from."""

    command: Command
    fields: Fields


def skill_files(scope: Scope, path: str) -> list[PartFile]:
    """The skill at a path, or else those in the directories directly below it."""
    directory = scope.directory(path)
    if SKILL_FILE in directory.files:
        name = posixpath.basename(path) or scope.plugin or ""
        return [PartFile(posixpath.join(path, SKILL_FILE), (name,))]
    return skills_below(scope, path)


def skills_below(scope: Scope, path: str) -> list[PartFile]:
    return [
        PartFile(posixpath.join(path, name, SKILL_FILE), (name,))
        for name, directory in scope.directory(path).directories.items()
        if SKILL_FILE in directory.files
    ]


def read_commands(
    scope: Scope,
    skills: Iterable[PartFile],
    commands: Iterable[PartFile],
    overrides: Mapping[str, str] = NOTHING,
) -> list[CommandFile]:
    """Skills come first, as one wins over a command of its name. `overrides` is by name."""
    by_path = {part.path: (part, ContentKind.SKILL) for part in skills}
    for part in commands:
        by_path.setdefault(part.path, (part, ContentKind.COMMAND))
    found: dict[str, CommandFile] = {}
    for part, kind in by_path.values():
        if (document := scope.document(part.path, _KEYS)) is None:
            continue
        bare, *others = _names(scope, part, kind, document.fields)
        name, file = scope.qualified(bare), document.fields.file
        if name in found:
            message = f"{quoted(found[name].fields.file.path)} has the same name; rename one"
            file.warn(FolderCode.DUPLICATE_NAME, None, f"the {kind} is ignored, as {message}")
        elif overrides.get(name) == "off":
            message = (
                f'the {kind} is ignored, as "skillOverrides" turns it off; remove one of the two'
            )
            file.warn(FolderCode.FILE_IGNORED, None, message)
        else:
            file.defines(kind, name)
            command = _command(scope, part, kind, document)._replace(name=name, aliases=(*others,))
            if overrides.get(name) == "user-invocable-only":
                command = command._replace(for_model=False)
            found[name] = CommandFile(command, document.fields)
    aliases = free_aliases({name: each.command.aliases for name, each in found.items()})
    return [
        CommandFile(command._replace(aliases=aliases[command.name]), fields)
        for command, fields in found.values()
    ]


def with_subagent(source: CommandFile, subagents: Mapping[str, str]) -> Command:
    """The command with its subagent's own name. `subagents` has that for each name they take."""
    command, fields = source
    if command.subagent is None:
        return command
    if command.subagent not in subagents:
        fix = fields.file.suggest(command.subagent, subagents, "add that subagent")
        message = f"names no subagent, so {DEFAULT_SUBAGENT} gets the task; {fix}"
        fields.warn(FolderCode.INVALID_VALUE, "agent", message)
    return command._replace(subagent=subagents.get(command.subagent, subagents[DEFAULT_SUBAGENT]))


def _names(scope: Scope, part: PartFile, kind: ContentKind, fields: Fields) -> list[str]:
    """Its name without the plugin's, and then the others that it should answer to."""
    by_path = ":".join(part.names)
    label = (fields.text("name") or "").strip() if kind is ContentKind.SKILL else ""
    if not scope.plugin:
        return [by_path]
    label = label.removeprefix(f"{scope.plugin}:")
    name = label if _NAME.fullmatch(label) else by_path
    return [name, name, scope.qualified(by_path), by_path]


def _command(scope: Scope, part: PartFile, kind: ContentKind, source: MarkdownDocument) -> Command:
    fields, body, file = source.fields, source.body, source.fields.file
    if source.near_miss:
        file.warn(FolderCode.INVALID_FRONTMATTER, 1, source.near_miss)
    loader.warn_of_empty_skill(file, body.text)
    warn_of_near_misses(fields, _KEYS, {key: key for key in _GUARDS})
    warn_of_no_effect(fields, ("effort", "background"))
    directory = posixpath.dirname(part.path)
    text = placeholders.command_text(scope, file, body, directory, _argument_names(fields))
    if kind is ContentKind.COMMAND and "argument-hint" in fields:
        _warn_of_counting_from_one(source, [p for p in text if isinstance(p, Argument)])
    is_forked = (fields.value("context") or fields.node).text.strip() == "fork"
    guards = strict_fields(fields)
    return Command(
        "",
        _description(source),
        text,
        directory=directory if kind is ContentKind.SKILL else None,
        for_model=not flag(fields, "disable-model-invocation", default=False, if_unclear=True),
        for_user=flag(fields, "user-invocable", default=True, if_unclear=False),
        subagent=((fields.text("agent") or "").strip() or DEFAULT_SUBAGENT) if is_forked else None,
        model_alias=model_alias(fields),
        deny=read_rules(scope, guards.file, tool_list(guards, "disallowed-tools") or ()),
        hooks=tuple(read_frontmatter_hooks(scope, fields)),
    )


def _argument_names(fields: Fields) -> list[str]:
    """A list of maps, in which some people document their arguments, names none."""
    if (node := fields.value("arguments")) is None:
        return []
    items = node.items if node.kind is NodeKind.LIST else [node]
    return [name for item in items for name in item.text.replace(",", " ").split()]


def _description(source: MarkdownDocument) -> str:
    description = (source.fields.text("description") or "").strip()
    if not description:
        description = source.body.text.partition("\n\n")[0].lstrip("# ")
    text = f"{description} {source.fields.text('when_to_use') or ''}"
    return text.strip()[:_LONGEST_DESCRIPTION]


def _warn_of_counting_from_one(source: MarkdownDocument, arguments: list[Argument]) -> None:
    if Argument(1, "$1") not in arguments or any(each.position == 0 for each in arguments):
        return
    text = source.body.text
    if "$0" not in text and (first := re.search(r"(?<!\\)\$1(?!\w|[.,][0-9])", text)):
        line = source.body.line + text.count("\n", 0, first.start())
        message = "$1 is the second argument, as positions count from 0; write $0 for the first"
        source.fields.file.warn(FolderCode.INVALID_REFERENCE, line, message)
