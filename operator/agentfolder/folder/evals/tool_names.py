"""The tools, servers and skills that graders and mocks may name, as far as the folder tells."""

import re
from collections.abc import Iterable, Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import KNOWLEDGE_TOOLS, SKILL_TOOLS, Definition
from agentfolder.folder.formats.tool_prefixes import ToolPrefixes, as_in_tool_names
from agentfolder.folder.messages import did_you_mean, listed, quoted

_MOST_WORDS = 20
_ARGUMENT_NAMES = {"skill", "name", "args", "subagent_type", "description", "prompt", "model"}
# A pattern's escapes and classes are matched too, so that their letters are not taken for words.
# An optional last letter, as in `orders?`, is left off.
_WORD_IN_PATTERN = re.compile(r"\\.|\[[^\[\]]*+\]|(\w[-\w]+)(?![?*])")


class AgentNames:
    """The names that an agent has. In a folder with errors, and so no definition, all pass."""

    def __init__(self, root: Definition | None) -> None:
        agents = list(root.and_subagents()) if root else []
        self._is_known = root is not None
        self._tools = {name: None for agent in agents for name in _own_tools(agent)}
        prefixes = {s.name: s.tool_prefix for agent in agents for s in agent.mcp_servers}
        self._prefixes = ToolPrefixes(filter(None, prefixes.values()))
        self._has_bare_tools = "" in prefixes.values()
        self._tool_choices = listed([*self._tools, *(f"{each}..." for each in prefixes.values())])
        self._by_owner = {as_in_tool_names(name): each for name, each in reversed(prefixes.items())}
        self._owner_lengths = sorted(set(map(len, self._by_owner)), reverse=True)
        self.remote_agents = {remote.name for agent in agents for remote in agent.remote_agents}
        self._mockable = dict.fromkeys([*prefixes, *sorted(self.remote_agents)])
        self._started_by = _names_by_tool(root) if root else {}

    def tool(self, file: FileContext, line: int, name: str) -> str:
        """The agent's name for a tool. Which tools an MCP server has is checked in each run."""
        if name in self._tools or self._prefixes.covers(name):
            return name
        if translated := self._from_claude_code(name):
            return translated
        if self._is_known and not self._has_bare_tools:
            fix = file.suggest(name, self._tools, f"it has {self._tool_choices or 'none'}")
            message = f"the agent has no tool {quoted(name)}; {fix}"
            file.error(FolderCode.UNKNOWN_TOOL, line, message)
        return name

    def check_server(self, file: FileContext, name: str) -> None:
        known = self._mockable
        if self._is_known and name not in known:
            fix = file.suggest(name, known, f"it has {listed(known) or 'none'}")
            message = f"the agent has no MCP server or remote agent {quoted(name)}; {fix}"
            file.error(FolderCode.UNKNOWN_MOCK, None, message)

    def check_input_match(self, file: FileContext, line: int, tool: str, pattern: str) -> None:
        """Warn of a misspelt skill or subagent. A pattern may well be about other arguments."""
        kind, known = self._started_by.get(tool, ("", ()))
        found = dict.fromkeys(_WORD_IN_PATTERN.findall(pattern))
        words = [word for word in found if word and word not in _ARGUMENT_NAMES][:_MOST_WORDS]
        if not (words and file.context.suggester.spend(len(known))):
            return
        all_names = " ".join(known)
        if any(word in all_names for word in words):
            return
        for word in words:
            if meant := file.context.suggester.misspelt(word, known):
                code = FolderCode.UNKNOWN_SKILL if kind == "skill" else FolderCode.UNKNOWN_TOOL
                message = f"the agent has no {kind} {quoted(word)}; {did_you_mean(meant)}"
                file.warn(code, line, message)

    def _from_claude_code(self, name: str) -> str | None:
        """Claude Code writes `mcp__<server>__<tool>`, with `plugin_<plugin>_` before a plugin's."""
        kind, _, rest = name.partition("__")
        owner, _, tool = rest.partition("__")
        if kind != "mcp" or not tool:
            return None
        for server in (owner[-length:] for length in self._owner_lengths):
            is_plugins = owner.startswith("plugin_") and owner.endswith(f"_{server}")
            if server in self._by_owner and (owner == server or is_plugins):
                return self._by_owner[server] + tool
        return None


def _names_by_tool(root: Definition) -> dict[str, tuple[str, tuple[str, ...]]]:
    """What each tool starts, and every word of their names, as in `plugin:skill`."""

    def words(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for name in names for word in name.split(":")))

    skills = words(skill.name for agent in root.and_subagents() for skill in agent.skills)
    commands = words(name for each in root.commands for name in (each.name, *each.aliases))
    subagents = words(name for each in root.subagents for name in (each.name, *each.other_names))
    return {
        "load_skill": ("skill", skills),
        "Skill": ("skill", commands),
        "Agent": ("subagent", subagents),
    }


def _own_tools(agent: Definition) -> Iterator[str]:
    yield from agent.builtin_tools
    yield from SKILL_TOOLS if agent.skills else ()
    yield from () if agent.knowledge is None else KNOWLEDGE_TOOLS
    yield from (script.name for script in agent.scripts)
    yield from (remote.name for remote in agent.remote_agents)
    yield from (child.name for child in agent.subagents if not child.inherits)
