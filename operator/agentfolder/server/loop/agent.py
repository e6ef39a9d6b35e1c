"""An agent that is ready to run."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agentfolder.folder.definition import Definition
from agentfolder.server.conversation import ToolSpec
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.hooks import Hooks, prompt_from_commands
from agentfolder.server.tools import Toolbox, subagent_spec


class RunnableAgent(NamedTuple):
    """An agent's definition with its open tools, hooks and subagents. All runs share it."""

    definition: Definition
    model: str
    generation: Mapping[str, Any]
    toolbox: Toolbox
    hooks: Hooks
    subagents: Mapping[str, "RunnableAgent"]

    def as_tool(self) -> ToolSpec:
        return subagent_spec(self.definition.name, self.definition.card.description)

    def tools(self) -> list[ToolSpec]:
        return [*self.toolbox.specs, *(child.as_tool() for child in self.subagents.values())]

    async def system_prompt(self, execution: ExecutionEnvironment) -> str:
        definition = self.definition
        parts = (
            definition.prompt.expand(execution.shell_environment),
            await prompt_from_commands(definition.prompt_commands, execution),
            self.toolbox.prompt,
        )
        return "\n\n".join(filter(None, parts))
