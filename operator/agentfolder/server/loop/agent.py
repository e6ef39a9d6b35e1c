"""An agent that is ready to run."""

from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from agentfolder.folder.definition import Definition
from agentfolder.server.conversation import ToolCall, ToolSpec
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.commands.catalog import CommandCatalog
from agentfolder.server.loop.hooks.text_hooks import Hooks, prompt_from_commands
from agentfolder.server.tools import Toolbox, subagent_spec
from agentfolder.server.tools.project.files import ProjectFiles


class RunnableAgent(NamedTuple):
    """An agent's definition with its open tools, hooks and subagents. All runs share it."""

    definition: Definition
    model: str
    generation: Mapping[str, Any]
    toolbox: Toolbox
    hooks: Hooks
    subagents: Mapping[str, "RunnableAgent"]
    """Those that are tools of their own."""
    catalog: CommandCatalog
    delegates: Mapping[str, "RunnableAgent"]
    """The catalog's subagents, by name."""
    files: ProjectFiles | None
    denied: Collection[str] = ()
    """The names of the tools that `tools.deny` takes away, as the model would see them."""
    guarded: Collection[str] = ()
    """Likewise those that `tools.ask` makes wait for an approval."""

    def matching(self, patterns: Collection[str]) -> set[str]:
        """The tools that a glob matches, under the name that the model sees or their own."""
        return {
            tool.name
            for tool in self._all_tools()
            for name in (tool.name, self.own_name(tool.name))
            if any(fnmatchcase(name, pattern) for pattern in patterns)
        }

    def and_subagents(self) -> Iterator["RunnableAgent"]:
        yield self
        for child in self.subagents.values():
            yield from child.and_subagents()
        if not self.definition.inherits:
            yield from self.delegates.values()

    def as_tool(self) -> ToolSpec:
        return subagent_spec(self.definition.name, self.definition.card.description)

    def tools(self) -> list[ToolSpec]:
        """The tools on offer."""
        return [tool for tool in self._all_tools() if tool.name not in self.denied]

    def own_name(self, name: str) -> str:
        return self.toolbox.without_aliases(ToolCall(id="", name=name, arguments="{}")).name

    def _all_tools(self) -> list[ToolSpec]:
        return [*self.toolbox.specs, *(child.as_tool() for child in self.subagents.values())]

    async def system_prompt(
        self, execution: ExecutionEnvironment, variables: Mapping[str, str]
    ) -> str:
        definition = self.definition
        parts = (
            definition.prompt.expand({**execution.shell_environment, **variables}),
            await prompt_from_commands(definition.prompt_commands, execution),
            self.toolbox.prompt,
            self.files.prompt if self.files else "",
        )
        return "\n\n".join(filter(None, parts))
