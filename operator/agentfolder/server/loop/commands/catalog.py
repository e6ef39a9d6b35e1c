"""The commands and subagents of an agent, by every name that starts them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from agentfolder.folder.definition import DEFAULT_SUBAGENT, Command, Definition
from agentfolder.typedefs import Json

_MESSAGE = re.compile(r"\s*/(\S+)\s*(.*)", re.DOTALL)
_Entry = TypeVar("_Entry", Command, Definition)


class CommandCatalog:
    """What `/name`, `Skill` and `Agent` can start. The root agent and its subagents share it."""

    def __init__(self, root: Definition) -> None:
        self.commands = root.commands
        self.subagents = tuple(each for each in root.subagents if each.inherits)
        self._commands = _by_name(self.commands)
        self._subagents = _by_name(self.subagents)

    def command(self, name: str) -> Command | None:
        return _find(self._commands, name.strip().removeprefix("/"))

    def subagent(self, name: str | None) -> Definition | None:
        return _find(self._subagents, (name or "").strip() or DEFAULT_SUBAGENT)

    def command_in(self, message: str) -> tuple[Command, str] | None:
        """The command that a caller's message starts, and its arguments."""
        found = _MESSAGE.fullmatch(message)
        command = found and _find(self._commands, found[1])
        return (command, found[2].strip()) if found and command and command.for_user else None

    def command_names(self, name: str) -> set[str]:
        return set(names_of(command)) if (command := self.command(name)) else {name}

    def argument_names(self, tool: str, arguments: Json) -> dict[str, set[str]]:
        """A call's arguments as text. A command or a subagent stands under all of its names."""
        values = {
            name: {value if isinstance(value, str) else json.dumps(value)}
            for name, value in arguments.items()
        }
        if tool == "Skill":
            values["skill"] = self.command_names(arguments["skill"])
        elif tool == "Agent" and (subagent := self.subagent(arguments.get("subagent_type"))):
            values["subagent_type"] = set(names_of(subagent))
        return values

    def prompt(self, allows: Callable[[str, str, set[str]], bool]) -> str:
        """The lists for a system prompt, of what `allows(tool, argument, names)` lets through."""
        skills = (
            (each.name, each.description)
            for each in self.commands
            if each.for_model and allows("Skill", "skill", set(names_of(each)))
        )
        subagents = (
            (each.name, each.card.description)
            for each in self.subagents
            if allows("Agent", "subagent_type", set(names_of(each)))
        )
        sections = (
            _section("Skills", "When a task fits one, call `Skill` and follow its result.", skills),
            _section("Subagents", "Call `Agent` to give a task to one of these.", subagents),
        )
        return "\n\n".join(filter(None, sections))


def names_of(entry: Command | Definition) -> tuple[str, ...]:
    return (entry.name, *(entry.aliases if isinstance(entry, Command) else entry.other_names))


def _by_name(entries: Sequence[_Entry]) -> dict[str, _Entry]:
    """The entries by every name. An own name wins over an alias, and exact case over other."""
    exact = {name: each for each in reversed(entries) for name in names_of(each)}
    exact |= {each.name: each for each in reversed(entries)}
    return {name.casefold(): each for name, each in exact.items()} | exact


def _find(entries: Mapping[str, _Entry], name: str) -> _Entry | None:
    return entries.get(name) or entries.get(name.casefold())


def _section(title: str, lead: str, entries: Iterable[tuple[str, str]]) -> str:
    lines = "\n".join(f"- {name}: {' '.join(text.split())}" for name, text in entries)
    return lines and f"## {title}\n\n{lead}\n\n{lines}"
