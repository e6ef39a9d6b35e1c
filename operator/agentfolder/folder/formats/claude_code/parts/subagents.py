"""Subagents: the folder's own, and the three that every agent has."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import (
    DEFAULT_SUBAGENT,
    Card,
    Command,
    Definition,
    JsonHookEvent,
    RunLimits,
)
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.claude_code.parts.hooks import read_frontmatter_hooks
from agentfolder.folder.formats.claude_code.parts.placeholders import as_prompt, prompt_template
from agentfolder.folder.formats.claude_code.parts.scope import (
    PartFile,
    Scope,
    free_aliases,
    model_alias,
    strict_fields,
    warn_of_near_misses,
    warn_of_no_effect,
)
from agentfolder.folder.formats.claude_code.parts.servers import read_inline_servers
from agentfolder.folder.formats.claude_code.parts.tool_rules import read_rules
from agentfolder.folder.formats.claude_code.parts.tools import (
    BUILTIN_TOOLS,
    read_selection,
    tool_list,
)
from agentfolder.folder.limits import CHARACTERS_PER_VALUE
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument
from agentfolder.folder.syntax.templates import Template, VariableReference
from agentfolder.folder.syntax.text import is_blank

LIMITS = RunLimits(100, 500, 16_000, 100_000, long_history="compact")
_TOOLS = tuple(tool for tool in BUILTIN_TOOLS if tool != "AskUserQuestion")
_PROJECT_KEYS = ("hooks", "mcpServers")
_WITHOUT_EFFECT = ("effort", "permissionMode", "memory", "background", "isolation", "initialPrompt")
_KEYS = (
    *("name", "description", "tools", "disallowedTools", "model", "maxTurns", "skills", "color"),
    *_PROJECT_KEYS,
    *_WITHOUT_EFFECT,
)
_GUARDS = {
    **{key: key for key in ("tools", "disallowedTools", "maxTurns", "hooks")},
    "allowedTools": "tools",
    "deniedTools": "disallowedTools",
}
_SLIPS = ("Tools", "tool", "allowed-tools", "allowedTools", "disallowed-tools")
_GUARD_LINE = re.compile(r"^[^\w\n]*+(tools|disallowedTools)[ \t]*+:", re.MULTILINE)
_NAME = re.compile(r"[^:\n]{1,255}")
_READ_ONLY = ("Read", "Glob", "Grep")
_BUILT_IN = {
    DEFAULT_SUBAGENT: (
        "Does a task of several steps on its own, with all tools.",
        "Do the task that you are given, completely. Then report what you did and found.",
        None,
    ),
    "Explore": (
        "Searches and reads files to answer a question. It changes nothing.",
        "Answer the question by searching and reading files. Name the files that you rely on.",
        _READ_ONLY,
    ),
    "Plan": (
        "Studies the files and proposes the steps of a change. It changes nothing.",
        "Read what the task touches. Then answer with a plan: its steps, files and risks.",
        _READ_ONLY,
    ),
}


class Subagent(NamedTuple):
    """A subagent, with what counts only when the settings make it the main agent."""

    definition: Definition
    delegates: tuple[str, ...] | None = None
    """The subagents that it may call. None is all."""


def read_subagents(
    scope: Scope, parts: Iterable[PartFile], commands: Iterable[Command], memory: str
) -> list[Subagent]:
    """`memory` is the project's instructions, which follow each subagent's own."""
    skills = {name: each for each in commands for name in (each.name, *each.aliases)}
    found: dict[str, Subagent] = {}
    paths: dict[str, str] = {}
    for part in {part.path: part for part in parts}.values():
        document = scope.document(part.path, (*_KEYS, *_SLIPS))
        if document is None or (bare := _name(scope, part, document)) is None:
            continue
        name = scope.qualified(":".join((*part.names[:-1], bare)) if scope.plugin else bare)
        file = document.fields.file
        if name in found:
            message = f"the subagent is ignored, as {quoted(paths[name])} has the same name"
            file.warn(
                FolderCode.DUPLICATE_NAME, document.fields.line("name"), f"{message}; rename one"
            )
            continue
        file.defines(ContentKind.SUBAGENT, name)
        own = prompt_template(scope, file, document.body).parts
        prompt = (*own, *_after(memory), *_preloaded(document.fields, skills))
        others = (name.partition(":")[2], scope.qualified(bare), bare) if scope.plugin else ()
        base = _definition(name, _description(document, bare), prompt)._replace(other_names=others)
        found[name], paths[name] = _configured(scope, document.fields, base), file.path
    aliases = free_aliases({name: each.definition.other_names for name, each in found.items()})
    own_agents = [
        each._replace(definition=each.definition._replace(other_names=aliases[name]))
        for name, each in found.items()
    ]
    return own_agents + _built_in(names_of(own_agents), memory)


def names_of(subagents: Iterable[Subagent]) -> dict[str, str]:
    """Each subagent's own name, by every name that it takes."""
    return {
        name: definition.name
        for definition, _ in subagents
        for name in (definition.name, *definition.other_names)
    }


def _after(text: str) -> tuple[str, ...]:
    """As parts of a prompt, so that all subagents share the one string."""
    return ("\n\n", text) if text else ()


def _built_in(taken: Mapping[str, str], memory: str) -> list[Subagent]:
    return [
        Subagent(
            _definition(name, description, (prompt, *_after(memory)))._replace(tool_selection=tools)
        )
        for name, (description, prompt, tools) in _BUILT_IN.items()
        if name not in taken
    ]


def _definition(
    name: str, description: str, prompt: tuple[str | VariableReference, ...]
) -> Definition:
    return Definition(
        name,
        Card(name, description),
        Template(prompt),
        aliases_are_models=False,
        limits=LIMITS,
        builtin_tools=_TOOLS,
        tool_selection_place=None,
        inherits=True,
    )


def _name(scope: Scope, part: PartFile, document: MarkdownDocument) -> str | None:
    """Without the plugin's name. None for a file that is no subagent."""
    fields, file = document.fields, scope.skippable(part.path)
    if not document.has_frontmatter and part.names[-1].lower() == "readme":
        return None
    if is_blank(document.body.text):
        loader.report_empty_prompt(scope.at(part.path))
        return None
    # Loaded without its frontmatter, a subagent would gain every tool.
    if not document.has_frontmatter and (
        document.near_miss or not scope.plugin or _GUARD_LINE.search(document.body.text)
    ):
        fix = 'start it with ---, lines for "name" and "description", and --- again'
        message = document.near_miss or f"a subagent needs frontmatter; {fix}"
        file.error(FolderCode.INVALID_FRONTMATTER, 1, message)
        return None
    name = (fields.text("name") or "").strip()
    if scope.plugin:
        name = name.removeprefix(f"{scope.plugin}:")
        return name if _NAME.fullmatch(name) else part.names[-1]
    for key in ("name", "description"):
        if not (fields.value(key) or fields.node).text.strip():
            message = f'a subagent needs text for "{key}"; add it'
            file.error(FolderCode.MISSING_KEY, fields.line(key), message)
            return None
    if not _NAME.fullmatch(name):
        message = "a subagent's name is one short line without a colon; use a-z and -"
        file.error(FolderCode.INVALID_NAME, fields.line("name"), message)
    return None if file.failed else name


def _description(document: MarkdownDocument, name: str) -> str:
    fields = document.fields
    description = (fields.text("description") or "").strip()
    if not description and not fields.is_wrong("description"):
        message = "is missing, so the model cannot tell when to call this subagent; add it"
        fields.warn(FolderCode.MISSING_KEY, "description", message)
    return description or f"The {name} subagent."


def _configured(scope: Scope, fields: Fields, base: Definition) -> Subagent:
    warn_of_near_misses(fields, _KEYS, _GUARDS)
    warn_of_no_effect(fields, _WITHOUT_EFFECT)
    selection = read_selection(scope, fields)
    guards = strict_fields(fields)
    definition = base._replace(
        model_alias=model_alias(fields),
        tool_selection=selection.patterns,
        deny=read_rules(scope, guards.file, tool_list(guards, "disallowedTools") or ()),
    )
    if turns := fields.integer("maxTurns", low=1):
        limits = LIMITS._replace(max_turns=turns, at_turn_limit="wrap_up")
        definition = definition._replace(limits=limits)
    if scope.plugin:
        warn_of_no_effect(fields, _PROJECT_KEYS, "in a plugin's subagent")
        return Subagent(definition, selection.subagents)
    hooks = tuple(
        hook._replace(event=JsonHookEvent.SUBAGENT_STOP)
        if hook.event is JsonHookEvent.STOP
        else hook
        for hook in read_frontmatter_hooks(scope, fields)
    )
    servers = tuple(read_inline_servers(scope, fields))
    return Subagent(definition._replace(json_hooks=hooks, mcp_servers=servers), selection.subagents)


def _preloaded(fields: Fields, skills: Mapping[str, Command]) -> Iterator[str | VariableReference]:
    for name, line in dict(fields.names("skills") or ()).items():
        skill = skills.get(name)
        if skill is None or not skill.for_model:
            fix = (
                'remove its "disable-model-invocation"'
                if skill
                else fields.file.suggest(name, skills, "add it to the folder")
            )
            message = f"skill {quoted(name)} cannot be preloaded, and is left out; {fix}"
            fields.file.warn(FolderCode.UNKNOWN_SKILL, line, message)
            continue
        place = f", whose files are in {skill.directory}/" if skill.directory else ""
        for part in chain([f"\n\nThe skill {skill.name}{place}:\n\n"], as_prompt(skill.text)):
            length = len(part) if isinstance(part, str) else 0
            if not fields.file.spend_budget(line, 1 + length // CHARACTERS_PER_VALUE):
                return
            yield part
